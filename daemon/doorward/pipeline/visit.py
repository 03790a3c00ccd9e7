"""One person's time in one camera's view."""

import math
from dataclasses import dataclass

from doorward.arrays import Floats
from doorward.encoding.projection import unit
from doorward.faces.quality import Flaw
from doorward.matching.gallery import Gallery
from doorward.media.box import Box
from doorward.pipeline.sighting import Sighting
from doorward.pipeline.track import Track

_BETTER = 1.12  # A view this much better than the best so far is worth encoding.
_ALIKE = 0.72  # A view that looks this much like the last one encoded adds nothing.
_REFRESH_SECONDS = 0.55  # The wait before a view that is no better is encoded. It then doubles.


@dataclass(frozen=True, slots=True)
class View:
    """A usable look at a face."""

    appearance: Floats  # Its HOG/LBP vector, which is cheap enough to compare tracks by.
    weight: float
    box: Box
    seconds: float
    decoded_at: float


class Visit:
    def __init__(self, box: Box, seconds: float) -> None:
        self.track = Track(box, seconds)
        self.first_seen = seconds
        self.examined_at = -math.inf
        self.flaw: Flaw | None = None  # Of the latest view.
        self.first_usable_at: float | None = None
        self.appearance: Floats | None = None  # Of the latest usable views.
        self.outcome: Sighting | None = None  # As things stand. None until a face is confirmed.
        self.judged_against: Gallery | None = None
        self.pool: Pool | None = None

    @property
    def subject(self) -> int | None:
        return self.outcome.subject if self.outcome else None

    def likeness_to(self, view: View) -> float | None:
        """None if there is no earlier view to compare it with."""
        return None if self.appearance is None else float(self.appearance @ view.appearance)

    def remember(self, view: View) -> None:
        if self.appearance is None:
            self.appearance, self.first_usable_at = view.appearance, view.decoded_at
        else:
            self.appearance = unit(self.appearance + view.appearance)


class Pool:
    """The weighted mean of the templates of a visit's best views."""

    def __init__(self, view: View, template: Floats, *, night: bool) -> None:
        self.template = template
        self.night = night
        self.travel = 0.0  # The angle through which the template has moved, added up.
        self._sum = view.weight**2 * template
        self._last = view
        self._best_weight = view.weight
        self._wait = _REFRESH_SECONDS

    def wants(self, view: View) -> bool:
        if view.weight > _BETTER * self._best_weight:
            return True
        return (
            view.weight > 0.6 * self._best_weight
            and view.seconds - self._last.seconds > self._wait
            and float(view.appearance @ self._last.appearance) < _ALIKE
        )

    def add(self, view: View, template: Floats) -> None:
        if view.weight <= self._best_weight:
            self._wait = min(2 * self._wait, 5)
        self._sum = self._sum + view.weight**2 * template
        before, self.template = self.template, unit(self._sum)
        self.travel += math.acos(min(float(before @ self.template), 1))
        self._last, self._best_weight = view, max(view.weight, self._best_weight)
