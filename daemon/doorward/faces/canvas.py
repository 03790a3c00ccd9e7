"""Upright pictures of a face, in as much detail as its photo has."""

import math

from doorward.arrays import Pixels
from doorward.faces.crop import Crop
from doorward.faces.face import Face
from doorward.faces.shape import Similarity
from doorward.media.box import Box


def upright(face: Face, placing: Similarity, side: int, *, colour: bool = False) -> Pixels:
    """A square that shows the face where `placing` puts the mean shape."""
    picture, to_picture = face.picture, placing.inverse.then(face.pose)
    step = abs(to_picture.factor)  # The photo's pixels for each of the square's.
    centre, reach = to_picture.factor * side * (0.5 + 0.5j) + to_picture.shift, math.sqrt(2) * side
    region = Box.around(centre.real, centre.imag, reach * step + 4, reach * step + 4)
    region = region.hull(face.box).intersection(picture.bounds)
    # A large face is shrunk first, since the warp alone would alias.
    width, height = (max(round(length / max(step, 1)), 1) for length in region[2:])
    pixels = (picture.colour if colour else picture.grey)(region, (width, height))
    return Crop(pixels, region).warp(to_picture, side)
