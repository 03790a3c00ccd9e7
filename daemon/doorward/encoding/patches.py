"""HOG and LBP around a face's landmarks, at three scales.

Only the left half's landmarks are read, once in the face and once in its mirror image, and the
two are added. That halves what must be learned, and a face lit or seen from either side gives
the same values.
"""

from typing import NamedTuple

import numpy as np

from doorward.arrays import Floats, Pixels, Points
from doorward.faces.face import Face
from doorward.faces.shape import Similarity, block_corners, mirrored
from doorward.features.hog import Gradients, root_normalise
from doorward.features.lbp import UNIFORM_BINS, Patterns
from doorward.media.picture import resize

HOG_SPAN, HOG_BINS, LBP_SPAN = 6, 8, 3
HOG_LENGTH, LBP_LENGTH = HOG_SPAN**2 * HOG_BINS, LBP_SPAN**2 * UNIFORM_BINS

_LANDMARKS = np.array([21, 23, 24, 27, 31, 29, 37, 39, 67, 41, 48, 51, 57, 0, 2, 4, 7])
# Forehead, hairline and cheeks have no landmarks. These are in face widths from the centroid.
_FIXED_PLACES = np.array([x + 1j * y for y in (-0.65, -0.3, 0.05, 0.4) for x in (-0.35, 0)])
_CANVAS, _CENTROID = 1.75, 0.875 + 0.96j


class _Scale(NamedTuple):
    face_width: int
    hog_cell: int
    lbp_cell: int
    lbp_radius: int
    at_landmarks: bool


_SCALES = (_Scale(96, 5, 9, 2, True), _Scale(64, 4, 8, 2, True), _Scale(48, 4, 8, 1, False))


class Patches(NamedTuple):
    hog: Floats  # (places, HOG_LENGTH)
    lbp: Floats  # (places, LBP_LENGTH)


def read_patches(face: Face) -> Patches:
    finest = _SCALES[0].face_width
    to_picture = _to_canvas(finest).inverse.then(face.pose)
    canvas, shape = face.grey.warp(to_picture, _side(finest)), face.pose.inverse(face.landmarks)
    hog, lbp = [], []
    for scale in _SCALES:
        side, to_canvas = _side(scale.face_width), _to_canvas(scale.face_width)
        image, landmarks = resize(canvas, (side, side)), to_canvas(shape)
        halves = []
        for pixels, points in ((image, landmarks), (image[:, ::-1], mirrored(landmarks, side))):
            places = points[_LANDMARKS] if scale.at_landmarks else to_canvas(_FIXED_PLACES)
            halves.append(_read(pixels, places, scale))
        hog.append(halves[0].hog + halves[1].hog)
        lbp.append(halves[0].lbp + halves[1].lbp)
    return Patches(np.concatenate(hog), np.concatenate(lbp))


def _read(image: Pixels, places: Points, scale: _Scale) -> Patches:
    hog_side, lbp_side = HOG_SPAN * scale.hog_cell, LBP_SPAN * scale.lbp_cell
    # No block reaches far past the midline, so the rest of the canvas is left out.
    image = image[:, : max(int(places.real.max()) + max(hog_side, lbp_side) // 2 + 4, 1)]
    hog = Gradients(image, bins=HOG_BINS, signed=True).blocks(
        block_corners(places, hog_side), cell=scale.hog_cell, span=HOG_SPAN
    )
    lbp = Patterns(image, radius=scale.lbp_radius, uniform=True).blocks(
        block_corners(places, lbp_side), cell=scale.lbp_cell, span=LBP_SPAN
    )
    return Patches(root_normalise(hog, 0.5 * hog_side**2), root_normalise(lbp, 1.0))


def _side(face_width: int) -> int:
    return round(_CANVAS * face_width)


def _to_canvas(face_width: int) -> Similarity:
    return Similarity(face_width, _CENTROID * face_width - (0.5 + 0.5j))
