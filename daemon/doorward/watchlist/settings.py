"""How long entries and matches last."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta


@dataclass(frozen=True, slots=True)
class CategorySettings:
    term: timedelta | None = None  # None: the usual term.
    match_overdue: bool = False


@dataclass(frozen=True, slots=True)
class RetentionSettings:
    term: timedelta = timedelta(days=365)
    warning: timedelta = timedelta(days=30)
    grace: timedelta = timedelta(days=30)  # Of the daemon's running time, from expiry to erasure.
    events: timedelta = timedelta(days=30)
    categories: Mapping[str, CategorySettings] = field(default_factory=dict)
