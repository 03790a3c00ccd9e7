"""A clip so short that a camera which loops it has several visits a second."""

import numpy as np
from PIL import Image, ImageFilter

from tests.support.clips import write_clip
from tests.support.profiles import portrait


def doorstep_clip(path, people=(1,), side=200, blur=0):
    """Each person's portrait is `side` pixels wide, and their face about two fifths of that."""
    scene = Image.new("RGB", (240 * len(people), 240), "grey")
    for place, person in enumerate(people):
        scene.paste(Image.fromarray(portrait(person, 1, side).pixels), (240 * place + 20, 20))
    pixels = np.asarray(scene.filter(ImageFilter.GaussianBlur(blur)))
    return write_clip(path, [pixels] * 3, rate=10)
