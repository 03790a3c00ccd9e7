"""The figures for one method on one dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from doorward.evaluation.intervals import Share
from doorward.evaluation.settings import FeatureName, MethodSettings


class Search(NamedTuple):
    """A tree's accuracy on a budget."""

    name: str
    budget: float
    projections: float
    rank1: float


@dataclass(frozen=True, slots=True)
class Figures:
    """Of all the photos, or of one group's. A share is None where it has no photos to count."""

    probes: int
    strangers: int
    missed_faces: int
    rank1: Share | None
    hits: Share | None
    false_alerts: Share | None

    def shares(self) -> dict[str, Share]:
        named = {"rank1": self.rank1, "hits": self.hits, "false_alerts": self.false_alerts}
        return {name: share for name, share in named.items() if share}

    def record(self) -> dict[str, object]:
        return {
            **{name: share.value for name, share in self.shares().items()},
            "intervals": {name: share[1:] for name, share in self.shares().items()},
            "probes": self.probes,
            "strangers": self.strangers,
            "missed_faces": self.missed_faces,
        }


@dataclass(frozen=True, slots=True)
class OpenSet:
    """What a protocol with strangers adds."""

    decided_by: Literal["product", "threshold"]
    hits_at: dict[float, float]  # By the share of strangers that a threshold names.
    curve: Sequence[tuple[float, float]]  # False alerts and hits.

    @property
    def explanation(self) -> str:
        if self.decided_by == "product":
            return "Hits and false alerts are the daemon's own decisions, as at one new camera."
        return (
            "Hits and false alerts use the matcher's own score, at the threshold that gives the "
            "false-alert rate on these strangers. They are not the daemon's decisions."
        )


@dataclass(frozen=True, slots=True)
class Result:
    method: MethodSettings
    features: FeatureName
    feature_count: int
    profile: str | None
    subjects: int
    unenrolled: int  # Subjects in whose gallery photos no face was found.
    flawed_faces: int  # Among probes and strangers.
    copied_probes: Sequence[Path]  # Those that are the same picture as a gallery photo.
    overall: Figures
    groups: dict[str, Figures]
    cmc: Sequence[float]  # The share of probes whose subject is in the first 1, 2, 3... places.
    projections: float  # For a probe, as a share of one for each subject.
    validation_rank1: float | None
    parameters: dict[str, float]
    searches: Sequence[Search]
    open_set: OpenSet | None

    def record(self) -> dict[str, object]:
        """As `--json` prints it. What does not apply is left out."""
        record = {
            "matcher": self.method.name,
            "features": self.features,
            "profile": self.profile,
            "morph": self.method.morph,
            **self.overall.record(),
            "projections": self.projections,
            "subjects": self.subjects,
            "unenrolled": self.unenrolled,
            "flawed_faces": self.flawed_faces,
            "copied_probes": [str(photo) for photo in self.copied_probes] or None,
            "feature_count": self.feature_count,
            "validation_rank1": self.validation_rank1,
            "parameters": self.parameters or None,
            "groups": {name: group.record() for name, group in self.groups.items()} or None,
            "cmc": self.cmc,
            "searches": [search._asdict() for search in self.searches] or None,
        }
        if self.open_set:
            record |= {
                "false_alert_rate": self.method.false_alert_rate,
                "decided_by": self.open_set.decided_by,
                "hits_at": self.open_set.hits_at,
                "curve": self.open_set.curve,
            }
        return {key: value for key, value in record.items() if value is not None}
