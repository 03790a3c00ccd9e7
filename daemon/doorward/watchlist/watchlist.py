"""The watch list: the store, the roster and the galleries, changed together."""

import logging
import threading
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import TypedDict

import numpy as np
from msgspec.structs import replace

from doorward.arrays import Floats
from doorward.clock import Clock
from doorward.encoding.profile import Profile
from doorward.errors import DoorwardError
from doorward.matching.settings import MatcherName
from doorward.store.audit import Action, Origin
from doorward.store.records import NewPhoto, Subject
from doorward.store.refusals import InvalidField, NotFound
from doorward.store.store import Store
from doorward.watchlist.index import Index
from doorward.watchlist.roster import Roster
from doorward.watchlist.settings import RetentionSettings
from doorward.watchlist.terms import Standing, Terms
from doorward.watchlist.texts import checked

log = logging.getLogger(__name__)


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


class WatchList:
    """Changes happen one at a time, under `lock`. Readers and cameras never wait for it.

    A change is on disk before it is visible, and visible before its call returns.
    """

    def __init__(
        self,
        store: Store,
        profile: Profile,
        matcher: MatcherName,
        settings: RetentionSettings,
        clock: Clock,
    ) -> None:
        self.store = store
        self.matcher = matcher
        self.clock = clock
        self.terms = Terms(settings)
        self.lock = threading.RLock()
        self.roster = Roster(store.subjects.all())
        self.index = self.indexed(profile)

    def indexed(self, profile: Profile) -> Index:
        """A new index of the stored templates that `profile` made."""
        samples = self.store.templates.by_subject(profile.model_id)
        return Index.build(profile, self.roster.all(), samples, self.matcher)

    def templates(self, subject: Subject) -> dict[str, Floats]:
        """By photo id, under the profile in use."""
        return self.store.templates.by_photo(self.index.profile.model_id, subject.key)

    def standing(self, subject: Subject) -> Standing:
        return self.terms.standing(subject, self.clock.now())

    def census(self) -> Counter[Standing]:
        now = self.clock.now()
        return Counter(self.terms.standing(subject, now) for subject in self.roster.all())

    def matchable(self, key: int | None) -> Subject | None:
        """The subject whom a search found, unless they have since expired or been erased."""
        subject = None if key is None else self.roster.with_key(key)
        return subject if subject and self.standing(subject) is not Standing.EXPIRED else None

    def update(self, subject_id: str, details: Details, origin: Origin) -> Subject:
        with self.lock:
            subject = self.roster.get(subject_id)
            if self.store.audit.earlier(origin, Action.UPDATE):
                return subject
            return self.commit(self.revised(subject, details), origin, Action.UPDATE)

    def renew(self, ids: Sequence[str], expires: datetime | None, origin: Origin) -> list[Subject]:
        """Give all these subjects a new expiry, or none of them. None is a whole term from now."""
        with self.lock:
            subjects = [*map(self.roster.get, dict.fromkeys(ids))]
            if self.store.audit.earlier(origin, Action.UPDATE):
                return subjects
            galleries, now, renewed = self.index.galleries, self.clock.now(), []
            for subject in subjects:
                renewed.append(replace(self.revised(subject, {"expires": expires}), updated=now))
                if subject.lapsed_at is not None:
                    samples = np.array([*self.templates(subject).values()], np.float32)
                    galleries = galleries.placing(renewed[-1], samples)
            self.store.subjects.renew(renewed, origin)
            for subject in renewed:
                self.roster.put(subject)
            self.index.galleries = galleries
        log.info("Subjects renewed by %s: %d", origin.author, len(renewed))
        return renewed

    def delete_photo(self, subject_id: str, photo_id: str, origin: Origin) -> Subject:
        with self.lock:
            subject = self.roster.get(subject_id)
            if not self.store.audit.earlier(origin, Action.DELETE_PHOTO):
                kept = tuple(photo for photo in subject.photos if photo.id != photo_id)
                if kept == subject.photos:
                    raise NotFound("The subject has no photo with that id.")
                if not kept:
                    raise InvalidField(
                        "That is the subject's only photo. Add another first, or erase the subject."
                    )
                subject = replace(subject, photos=kept)
                subject = self.commit(subject, origin, Action.DELETE_PHOTO, deleted=[photo_id])
        self.store.scrub()
        return subject

    def forget(self, subject_id: str, origin: Origin) -> None:
        """Erase a subject. When it returns, no byte of them is left in the state folder."""
        with self.lock:
            if not self.store.audit.earlier(origin, Action.ERASE):
                subject = self.roster.get(subject_id)
                galleries = self.index.galleries.without(subject.key)
                self.store.subjects.erase(subject, origin)
                self.index.galleries = galleries
                self.index.faceless.discard(subject.key)
                self.roster.remove(subject.key)
                log.info("Subject %s: erase, by %s", subject.id, origin.author)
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
        if self.terms.standing(subject, now) is not Standing.EXPIRED:
            subject = replace(subject, lapsed_at=None)
        return subject

    def commit(
        self,
        subject: Subject,
        origin: Origin,
        action: Action,
        *,
        added: Sequence[NewPhoto] = (),
        deleted: Sequence[str] = (),
    ) -> Subject:
        """Store and publish a new or changed subject. The caller holds `lock`."""
        before = self.roster.with_key(subject.key)
        if subject == before:
            return subject
        subject = replace(subject, updated=self.clock.now())
        fields = [
            field
            for field in Details.__annotations__
            if before and getattr(before, field) != getattr(subject, field)
        ]
        # The galleries come first: if they refuse the subject, nothing has been written.
        galleries = self.index.galleries
        if not before or (before.photos, before.lapsed_at) != (subject.photos, subject.lapsed_at):
            held = self.templates(subject) if before else {}
            samples = [template for id_, template in held.items() if id_ not in deleted]
            samples += [photo.template for photo in added]
            galleries = galleries.placing(subject, np.array(samples, np.float32))
        self.store.subjects.save(
            subject, origin, action, fields=fields, added=added, deleted=deleted
        )
        self.roster.put(subject)
        self.index.galleries = galleries
        if galleries.holds(subject.key):
            self.index.faceless.discard(subject.key)
        else:
            self.index.faceless.add(subject.key)
        log.info("Subject %s: %s, by %s", subject.id, action, origin.author)
        return subject

    def refit(self) -> None:
        """Fit any models that the matcher put off. Changes go on meanwhile, and take precedence."""
        index = self.index
        before = index.galleries
        if before.current.stale:
            fitted = before.current.refitted()
            with self.lock:
                if index.galleries is before:
                    index.galleries = before._replace(current=fitted)
                    log.info("Fitted the models of %d subjects", len(fitted))
