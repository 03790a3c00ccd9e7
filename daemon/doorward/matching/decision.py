"""Whether the best of a shortlist is a match, at a chosen rate of false alerts."""

import math
from typing import NamedTuple

from doorward.arrays import Floats, unit
from doorward.encoding.reference import Reference
from doorward.matching.background import Background
from doorward.matching.gallery import Gallery

_DUPLICATE_RATE = 1e-5  # Of new people who are wrongly refused as already listed.
_AMPLE_HEIGHT = 2.5  # Enough for a new photo, however well the profile knows faces apart.
_MARGIN = 1.7  # Overstates each chance, as new people's tail is heavier than the reference's.
_LOOKS, _USUAL_TRAVEL = 4.0, 1.5
_AMPLE_WEIGHT = 0.6


class Looks(NamedTuple):
    travel: float  # The angle through which the pooled template has moved, added up.
    weight: float  # Of the best view in the pool.


class Verdict(NamedTuple):
    nearest: int | None  # None if the list is empty.
    score: float  # −log10 of the chance that a stranger's visit scores as high against the list.

    def subject_at(self, false_alert_rate: float) -> int | None:
        return self.nearest if self.score >= -math.log10(false_alert_rate) else None


def judge(
    template: Floats,
    gallery: Gallery,
    background: Background,
    night: bool = False,
    looks: Looks | None = None,
) -> Verdict:
    """Judge a still or, given its `looks` so far, a visit's pooled template."""
    shortlist = gallery.search(template)
    if not len(shortlist.keys):
        return Verdict(None, 0.0)
    reference = background.reference
    mean, spread = background.expected(shortlist.templates, gallery, night)
    heights = (shortlist.similarities - mean) / spread
    # A poor view and a poor photo are alike, whoever they show.
    shared_wear = reference.wear_of(template) * reference.wear_of(shortlist.templates)
    heights -= reference.sway.shared_wear * shared_wear
    best = int(heights.argmax())
    height, tries = float(heights[best]), _MARGIN * len(gallery)
    if looks:
        # The background knows visits at their best, and their earlier looks are poorer.
        height -= reference.sway.poor_view * max(1 - looks.weight / _AMPLE_WEIGHT, 0)
        tries *= _independent_looks(looks.travel)
    score = _best_of(tries, reference.rarity(height))
    return Verdict(int(shortlist.keys[best]), score)


def judge_still(
    template: Floats, gallery: Gallery, background: Background, night: bool, rate: float
) -> Verdict:
    """Judge a visit of one view, and learn from it unless it is a match at this `rate`."""
    verdict = judge(template, gallery, background, night)
    if verdict.subject_at(rate) is None:
        background.learn(template, gallery, night)
    return verdict


def already_listed(template: Floats, gallery: Gallery, reference: Reference) -> int | None:
    """The subject whom a new photo surely shows, if any."""
    return judge(template, gallery, Background(reference)).subject_at(_DUPLICATE_RATE)


def resembles(template: Floats, samples: Floats, reference: Reference) -> bool:
    """Whether a new photo could be of the person whose `samples` (k, d) are enrolled."""
    subject = unit(samples.sum(axis=0))
    enough = min(float(reference.least_own_height), _AMPLE_HEIGHT)
    return reference.height(float(template @ subject), subject) >= enough


def _independent_looks(travel: float) -> float:
    """How many separate tries a visit is charged for.

    Looks at a pooled template are far from independent: a stranger's chance of ever passing
    grows with the angle that the template has travelled, not with their number. A visit pays up
    front for the usual travel. Past that the charge grows as the square, so that the chances of
    an endless visit still add up to a finite sum.
    """
    return _LOOKS * max(travel / _USUAL_TRAVEL, 1) ** 2


def _best_of(tries: float, rarity: float) -> float:
    """−log10 of the chance that any of `tries` is as rare as this."""
    if rarity > 12:
        return rarity - math.log10(tries)
    return abs(math.log10(1 - (1 - 10**-rarity) ** tries))
