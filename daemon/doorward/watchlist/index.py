"""The searchable side of the watch list, under one profile."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import NamedTuple

from doorward.arrays import Floats
from doorward.encoding.profile import Profile
from doorward.matching.gallery import Gallery
from doorward.matching.settings import MatcherName
from doorward.store.records import Subject


class Galleries(NamedTuple):
    current: Gallery
    lapsed: Gallery  # No camera searches it. It stops one person being listed twice.

    def placing(self, subject: Subject, samples: Floats) -> "Galleries":
        """With `subject` on the side where they now belong."""
        current, lapsed = self
        if subject.lapsed_at is None:
            current = current.with_subject(subject.key, samples)
            return Galleries(current, lapsed.without_subject(subject.key))
        lapsed = lapsed.with_subject(subject.key, samples)
        return Galleries(current.without_subject(subject.key), lapsed)

    def without(self, key: int) -> "Galleries":
        return Galleries(self.current.without_subject(key), self.lapsed.without_subject(key))


@dataclass(slots=True)
class Index:
    """A profile, and the latest snapshot of the templates that it made.

    A new profile gets a new index, so whoever holds this one never compares across models.
    """

    profile: Profile
    galleries: Galleries

    @classmethod
    def build(
        cls, profile: Profile, samples: Mapping[int, Floats], lapsed: Set[int], matcher: MatcherName
    ) -> "Index":
        current = {key: rows for key, rows in samples.items() if key not in lapsed}
        others = {key: rows for key, rows in samples.items() if key in lapsed}
        galleries = Galleries(
            Gallery.build(current, profile.reference, matcher),
            Gallery.build(others, profile.reference),
        )
        return cls(profile, galleries)

    def gallery(self) -> Gallery:
        """Whom to search for now."""
        return self.galleries.current
