"""Whether a camera that sends pictures can see anything in them."""

from collections import deque
from enum import StrEnum

import cv2
import numpy as np

from doorward.arrays import Floats, Pixels
from doorward.media.frame import Frame

BLIND_SECONDS = 10.0  # Longer than a passer-by blocks the lens, or night vision takes to come on.
FROZEN_SECONDS = 18.0  # Longer than a keyframe interval, within which a still scene may repeat.

_COLUMNS = 128  # About this many pixels of each row are sampled.
_GRID, _CELL = 8, 6  # The sample is judged as 8 × 8 cells of 6 × 6 points.
_DARKEST = 32  # Black is 16 in most streams.
_DETAIL = 4.0  # The spread of grey levels in a cell that shows something.
# Noise changes many pixels a little, again and again. An encoder that refines a still picture does
# so only once or twice.
_NOISE_LEVELS, _NOISE_SHARE, _NOISE_SECONDS = 8, 0.3, 60.0
_HABIT = 5  # Looks that show what is usual for a camera.


class Blindness(StrEnum):
    DARK = "dark"
    COVERED = "covered"
    FROZEN = "frozen"


class Condition:
    """Give it a frame about once a second.

    A camera is judged against itself. Only one that has shown detail can be covered, so a bare
    wall is not. Only one that has shown its sensor's noise can be frozen, so a still room is not.
    """

    def __init__(self) -> None:
        self._previous: Pixels = np.empty((0, 0), np.uint8)
        self._detailed_looks = 0
        self._noisy_looks: deque[float] = deque(maxlen=_HABIT)
        self._since: dict[Blindness, float] = {}

    def look(self, frame: Frame, now: float) -> Blindness | None:
        sample = frame.thumbnail(max(frame.bounds.width // _COLUMNS, 1)).copy()
        previous, self._previous = self._previous, sample
        cells = _cells(sample)
        detail = np.mean(cells.std(axis=(1, 3)) > _DETAIL)
        self._detailed_looks += bool(detail > 0.5)
        if sample.shape == previous.shape:
            change = cv2.absdiff(sample, previous)
            if np.mean((change > 0) & (change < _NOISE_LEVELS)) > _NOISE_SHARE:
                self._noisy_looks.append(now)
        looks = self._noisy_looks
        was_noisy = len(looks) == _HABIT and looks[-1] - looks[0] <= _NOISE_SECONDS
        signs = {
            Blindness.DARK: np.percentile(cells, 99) < _DARKEST,
            Blindness.COVERED: detail < 0.1 and self._detailed_looks >= _HABIT,
            Blindness.FROZEN: np.array_equal(sample, previous) and was_noisy,
        }
        self._since = {kind: self._since.get(kind, now) for kind, seen in signs.items() if seen}
        for kind, since in self._since.items():
            if now - since >= (FROZEN_SECONDS if kind is Blindness.FROZEN else BLIND_SECONDS):
                return kind
        return None


def _cells(sample: Pixels) -> Floats:
    side = _GRID * _CELL
    points = cv2.resize(sample.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA)
    return np.asarray(points, np.float32).reshape(_GRID, _CELL, _GRID, _CELL)
