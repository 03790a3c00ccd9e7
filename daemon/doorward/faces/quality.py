"""Whether a view of a face is good enough to name someone from, and how much it is worth."""

import math
from dataclasses import dataclass
from enum import StrEnum

import cv2

from doorward.arrays import Points
from doorward.faces.crop import Crop
from doorward.faces.shape import Similarity
from doorward.media.box import Box

SMALLEST_FACE = 30  # Pixels from ear to ear.
_AMPLE_FACE = 160
_MOST_TURN = 0.45  # The nose's offset from the middle of the face, in eye-to-mouth distances.
_NO_DETAIL, _LEAST_SHARPNESS, _AMPLE_SHARPNESS = 0.2, 0.32, 0.58
_DARKEST, _BRIGHTEST = 14, 243  # Mean grey levels.
LEAST_LIKENESS = 0.7


class Flaw(StrEnum):
    NOT_CLEAR = "not clearly a face"
    CUT_OFF = "cut off by the picture's edge"
    TOO_SMALL = "too small"
    TOO_DARK = "too dark"
    TOO_BRIGHT = "too bright"
    TURNED_AWAY = "turned away"
    BLURRED = "blurred"


@dataclass(frozen=True, slots=True)
class Quality:
    width: float  # Pixels from ear to ear.
    turn: float  # 0 for a frontal face.
    sharpness: float  # Fine detail over coarse, whatever the contrast.
    brightness: float
    likeness: float  # The chance that this is a face and that the landmarks fit it.
    whole: bool  # The eyes, nose and mouth are all in the picture.

    @property
    def flaw(self) -> Flaw | None:
        """Why nobody may be named from this view, with a cause put before its effects."""
        checks = (
            (Flaw.CUT_OFF, not self.whole),
            (Flaw.TOO_SMALL, self.width < SMALLEST_FACE),
            (Flaw.TOO_DARK, self.brightness < _DARKEST),
            (Flaw.TOO_BRIGHT, self.brightness > _BRIGHTEST),
            (Flaw.BLURRED, self.sharpness < _LEAST_SHARPNESS),
            (Flaw.TURNED_AWAY, self.turn > _MOST_TURN),
            (Flaw.NOT_CLEAR, self.likeness < LEAST_LIKENESS),
        )
        return next((flaw for flaw, failed in checks if failed), None)

    @property
    def weight(self) -> float:
        """The view's worth beside others of the same visit, up to 1."""
        size = min(self.width / _AMPLE_FACE, 1)
        detail = min(max(self.sharpness - _NO_DETAIL, 0) / (_AMPLE_SHARPNESS - _NO_DETAIL), 1)
        return size * detail * math.exp(-((self.turn / _MOST_TURN) ** 2)) * self.likeness


def measure_quality(
    crop: Crop, five_points: Points, pose: Similarity, bounds: Box, likeness: float
) -> Quality:
    """`pose` lays the mean shape on the face, in a picture of these `bounds`."""
    points = five_points.tolist()
    left_eye, right_eye, nose, left_of_mouth, right_of_mouth = points
    eyes, mouth = (left_eye + right_eye) / 2, (left_of_mouth + right_of_mouth) / 2
    margin = 0.06 * abs(pose.factor)
    inner = crop.warp(Similarity(56, 20 + 20j).inverse.then(pose), 40).astype("float32")
    smooth, smoother = (cv2.GaussianBlur(inner, (0, 0), sigma) for sigma in (1.0, 3.0))
    return Quality(
        width=abs(pose.factor),
        turn=abs((nose - (eyes + mouth) / 2) / (mouth - eyes)),
        sharpness=cv2.norm(inner, smooth) / (cv2.norm(smooth, smoother) + 1e-3),
        brightness=cv2.mean(inner)[0],
        likeness=likeness,
        whole=all(
            margin <= point.real <= bounds.width - margin
            and margin <= point.imag <= bounds.height - margin
            for point in points
        ),
    )
