"""The watch list's rules: who counts as listed, and which changes are allowed."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import TypedDict

from msgspec.structs import replace

from doorward.errors import DoorwardError
from doorward.store.audit import Action, Origin
from doorward.store.changes import (
    PhotoDeleted,
    SubjectErased,
    SubjectSaved,
    SubjectsRenewed,
    in_turn,
)
from doorward.store.records import NewPhoto, Subject
from doorward.store.refusals import InvalidField, NotFound
from doorward.watchlist.holdings import Holdings
from doorward.watchlist.terms import Standing
from doorward.watchlist.texts import checked


class NameTaken(DoorwardError):
    def __init__(self, subject: Subject) -> None:
        super().__init__(
            f'"{subject.name}" is already listed. Add photos to that entry, or use another name.'
        )
        self.subject_id = subject.id


class Details(TypedDict, total=False):
    """The fields of a subject that people set. An absent one is left as it is."""

    name: str
    category: str
    reason: str
    expires: datetime | None  # None: a whole term from now.


class WatchList(Holdings):
    """Each change is decided in a turn of the ledger, which then has `Holdings` make it."""

    def census(self) -> Counter[Standing]:
        now = self.clock.now()
        return Counter(self.terms.standing(subject, now) for subject in self.roster.all())

    def matchable(self, key: int | None) -> Subject | None:
        """The subject whom a search found, unless they have since expired or been erased."""
        subject = None if key is None else self.roster.with_key(key)
        return subject if subject and self.standing(subject) is not Standing.EXPIRED else None

    @in_turn
    def update(self, subject_id: str, details: Details, origin: Origin) -> Subject:
        subject = self.roster.get(subject_id)
        if self.store.audit.earlier(origin, Action.UPDATE):
            return subject
        return self.save(self.revised(subject, details), origin, Action.UPDATE)

    @in_turn
    def renew(self, ids: Sequence[str], expires: datetime | None, origin: Origin) -> list[Subject]:
        """Give all these subjects a new expiry, or none of them. None is a whole term from now."""
        subjects = [*map(self.roster.get, dict.fromkeys(ids))]
        if self.store.audit.earlier(origin, Action.UPDATE):
            return subjects
        self.index.gallery().check_room(sum(each.lapsed_at is not None for each in subjects))
        now, entries, expiries = self.clock.now(), [], {}
        for subject in subjects:
            expiries[subject.id] = self.terms.expiry(subject.category, expires, now)
            entries.append(self.store.audit.entry(origin, Action.UPDATE, subject.id, ["expires"]))
            origin = Origin(origin.author)  # One entry is enough to know the request by.
        self.ledger.commit(SubjectsRenewed(tuple(entries), expiries, now))
        return [*map(self.roster.get, expiries)]

    def delete_photo(self, subject_id: str, photo_id: str, origin: Origin) -> Subject:
        subject = self._delete_photo(subject_id, photo_id, origin)
        self.store.scrub()
        return subject

    def forget(self, subject_id: str, origin: Origin) -> None:
        """Erase a subject. When it returns, no byte of them is left in the state folder."""
        self._forget(subject_id, origin)
        self.store.scrub()

    def revised(self, subject: Subject, details: Details) -> Subject:
        """`subject` with `details` checked and applied, but not yet committed."""
        now = self.clock.now()
        subject = replace(
            subject,
            name=checked("name", details.get("name", subject.name)),
            category=checked("category", details.get("category", subject.category)),
            reason=checked("reason", details.get("reason", subject.reason)),
        )
        if (namesake := self.roster.named(subject.name)) and namesake.key != subject.key:
            raise NameTaken(namesake)
        if "expires" in details:
            expires = self.terms.expiry(subject.category, details["expires"], now)
            subject = replace(subject, expires=expires)
        return subject

    def save(
        self, subject: Subject, origin: Origin, action: Action, added: Sequence[NewPhoto] = ()
    ) -> Subject:
        """Within a turn: commit a new or changed subject, and return them as they now are."""
        before = self.roster.find(subject.id)
        if subject == before and not added:
            return subject
        gallery = self.index.gallery()
        if self.standing(subject) is not Standing.EXPIRED and subject.key not in gallery:
            gallery.check_room(1)
        fields = [
            field
            for field in Details.__annotations__
            if before and getattr(before, field) != getattr(subject, field)
        ]
        targets = [*fields, *(photo.entry.id for photo in added)]
        entry = self.store.audit.entry(origin, action, subject.id, targets)
        self.ledger.commit(SubjectSaved((entry,), replace(subject, updated=entry.time), (*added,)))
        return self.roster.get(subject.id)

    @in_turn
    def _delete_photo(self, subject_id: str, photo_id: str, origin: Origin) -> Subject:
        subject = self.roster.get(subject_id)
        if self.store.audit.earlier(origin, Action.DELETE_PHOTO):
            return subject
        if not any(photo.id == photo_id for photo in subject.photos):
            raise NotFound("The subject has no photo with that id.")
        if len(subject.photos) == 1:
            raise InvalidField(
                "That is the subject's only photo. Add another first, or erase the subject."
            )
        entry = self.store.audit.entry(origin, Action.DELETE_PHOTO, subject_id, [photo_id])
        self.ledger.commit(PhotoDeleted((entry,), photo_id))
        return self.roster.get(subject_id)

    @in_turn
    def _forget(self, subject_id: str, origin: Origin) -> None:
        if not self.store.audit.earlier(origin, Action.ERASE):
            entry = self.store.audit.entry(origin, Action.ERASE, self.roster.get(subject_id).id)
            self.ledger.commit(SubjectErased((entry,), subject_id))
