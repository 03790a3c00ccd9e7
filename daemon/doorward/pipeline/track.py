"""Follows boxes from frame to frame by where they are heading."""

import math
from collections.abc import Sequence

from doorward.media.box import Box

_LONGEST_GUESS = 0.6  # Seconds for which a lost face is expected to keep its course.


class Track:
    def __init__(self, box: Box, seconds: float) -> None:
        self.box = box
        self.last_seen = seconds
        self._velocity = 0j

    def expected(self, seconds: float) -> Box:
        ahead = min(seconds - self.last_seen, _LONGEST_GUESS)
        centre = complex(*self.box.centre) + ahead * self._velocity
        return Box.around(centre.real, centre.imag, self.box.width, self.box.height)

    def move_to(self, box: Box, seconds: float) -> None:
        if seconds > self.last_seen:
            step = complex(*box.centre) - complex(*self.box.centre)
            self._velocity = 0.3 * self._velocity + 0.7 * step / (seconds - self.last_seen)
        self.box, self.last_seen = box, seconds


def pair_up(tracks: Sequence[Track], boxes: Sequence[Box], seconds: float) -> dict[int, int]:
    """For each box that continues a track, the track's index. The closest pairs go first."""
    candidates = []
    for track_index, track in enumerate(tracks):
        expected = track.expected(seconds)
        for box_index, box in enumerate(boxes):
            distance = math.dist(expected.centre, box.centre) / max(expected.height, box.height)
            growth = abs(math.log(box.height / expected.height))
            if distance < 0.9 and growth < 0.5:
                absence = seconds - track.last_seen
                candidates.append((distance + growth + 0.3 * absence, box_index, track_index))
    pairs: dict[int, int] = {}
    for _, box_index, track_index in sorted(candidates):
        if box_index not in pairs and track_index not in pairs.values():
            pairs[box_index] = track_index
    return pairs
