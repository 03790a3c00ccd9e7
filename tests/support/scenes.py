"""Frames in which the two public-domain portraits come and go."""

import av
import numpy as np

from doorward.media.frame import Frame
from tests.support.profiles import portrait

RATE, WIDTH, HEIGHT, SIDE = 5, 800, 360, 200


def film(*shots, noise=0):
    """A frame for each shot. A shot maps each person in it to the x of their portrait."""
    rng = np.random.default_rng(0)
    for number, shot in enumerate(shots):
        pixels = np.full((HEIGHT, WIDTH, 3), 110, np.uint8)
        for person, x in shot.items():
            pixels[80 : 80 + SIDE, x : x + SIDE] = portrait(person, take=1, side=SIDE).pixels
        if noise:
            pixels = (pixels + rng.normal(0, noise, (HEIGHT, WIDTH, 1))).clip(0, 255)
        decoded = av.VideoFrame.from_ndarray(pixels.astype(np.uint8), "rgb24")
        yield Frame(decoded.reformat(format="yuv420p"), number / RATE, number / RATE)


def walk(person, start, stop, seconds=2):
    return [{person: int(x)} for x in np.linspace(start, stop, seconds * RATE)]


def pause(seconds):
    return [{}] * round(seconds * RATE)
