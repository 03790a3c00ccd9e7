"""Subjects and their photos. Each change is one transaction, with its entry in the audit trail."""

import json
from collections import defaultdict
from collections.abc import Sequence

from doorward.store.audit import Action, AuditTrail, Origin
from doorward.store.database import Database, from_micros, to_micros
from doorward.store.events import EventLog
from doorward.store.facts import read_fact, write_fact
from doorward.store.records import NewPhoto, PhotoEntry, Subject
from doorward.store.templates import insert_template

_SAVE = """
    INSERT INTO subjects
        (key, id, name, category, reason, author, created, updated, expires, lapsed_at)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (key) DO UPDATE SET
        name = excluded.name, category = excluded.category, reason = excluded.reason,
        updated = excluded.updated, expires = excluded.expires, lapsed_at = excluded.lapsed_at
"""


class Subjects:
    """It has no rules of its own, not even unique names: those are the watch list's."""

    def __init__(self, database: Database, audit: AuditTrail, events: EventLog) -> None:
        self._database = database
        self._audit = audit
        self._events = events

    def all(self) -> list[Subject]:
        photos = defaultdict(list)
        with self._database.read() as view:
            for subject, id_, created in view.execute(
                "SELECT subject, id, created FROM photos ORDER BY subject, key"
            ):
                photos[subject].append(PhotoEntry(id_, from_micros(created)))
            rows = view.execute(
                "SELECT key, id, name, category, reason, author, created, updated, expires, "
                "lapsed_at FROM subjects"
            ).fetchall()
        subjects = []
        for key, id_, name, category, reason, author, *times, lapsed_at in rows:
            created, updated, expires = map(from_micros, times)
            texts, held = (id_, name, category, reason, author), tuple(photos[key])
            subjects.append(Subject(key, *texts, created, updated, expires, lapsed_at, held))
        return subjects

    def last_key(self) -> int:
        """The highest key that any subject has had, erased or not."""
        with self._database.read() as view:
            row = view.execute("SELECT seq FROM sqlite_sequence WHERE name = 'subjects'").fetchone()
        return row[0] if row else 0

    def digests(self, key: int) -> dict[bytes, str]:
        """The subject's photo ids, by the digests of the uploads that they came from."""
        with self._database.read() as view:
            return dict(view.execute("SELECT digest, id FROM photos WHERE subject = ?", (key,)))

    def images(self, key: int) -> dict[str, bytes]:
        """The subject's JPEGs, by photo id."""
        with self._database.read() as view:
            return dict(view.execute("SELECT id, jpeg FROM photos WHERE subject = ?", (key,)))

    def save(
        self,
        subject: Subject,
        origin: Origin,
        action: Action,
        *,
        fields: Sequence[str] = (),
        added: Sequence[NewPhoto] = (),
        deleted: Sequence[str] = (),
    ) -> None:
        """Write a new or changed subject, whose `fields` changed, and add and delete photos."""
        with self._database.write() as transaction:
            transaction.execute(_SAVE, _row(subject))
            for photo in added:
                entry, portrait = photo.entry, photo.portrait
                transaction.execute(
                    "INSERT INTO photos (id, subject, created, digest, box, jpeg) "
                    "VALUES (?, ?, ?, ?, ?, ?)",
                    (
                        entry.id,
                        subject.key,
                        to_micros(entry.created),
                        photo.digest,
                        json.dumps([int(side) for side in portrait.box]),
                        portrait.jpeg,
                    ),
                )
                insert_template(transaction, entry.id, photo.model_id, photo.template)
            for photo_id in deleted:
                transaction.execute("DELETE FROM photos WHERE id = ?", (photo_id,))
            targets = [*fields, *(photo.entry.id for photo in added), *deleted]
            self._audit.record(transaction, origin, action, subject.id, targets)

    def renew(self, subjects: Sequence[Subject], origin: Origin) -> None:
        """Write the new expiries of all these subjects, or of none."""
        with self._database.write() as transaction:
            for subject in subjects:
                transaction.execute(_SAVE, _row(subject))
                self._audit.record(transaction, origin, Action.UPDATE, subject.id, ["expires"])
                origin = Origin(origin.author)  # One entry is enough to know the request by.

    def erase(self, subject: Subject, origin: Origin) -> None:
        """Delete the subject and all that hangs on them. `Store.scrub` then wipes the disk."""
        with self._database.write() as transaction:
            transaction.execute("DELETE FROM subjects WHERE key = ?", (subject.key,))
            self._events.erase_subject(transaction, subject.id, origin.author)
            self._audit.record(transaction, origin, Action.ERASE, subject.id)

    def running_seconds(self) -> float:
        """How long daemons have run on this state, in all."""
        with self._database.read() as view:
            return float(read_fact(view, "running_seconds"))

    def save_running_seconds(self, seconds: float) -> None:
        with self._database.write() as transaction:
            write_fact(transaction, "running_seconds", seconds)


def _row(subject: Subject) -> tuple[object, ...]:
    texts = subject.id, subject.name, subject.category, subject.reason, subject.author
    times = map(to_micros, (subject.created, subject.updated, subject.expires))
    return subject.key, *texts, *times, subject.lapsed_at
