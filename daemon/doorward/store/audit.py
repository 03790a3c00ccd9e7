"""Who did what, and when. The trail is also how a retried request is recognised."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from sqlite3 import Connection

from doorward.clock import Clock
from doorward.store.database import Database, from_micros, to_micros
from doorward.store.refusals import InvalidField


class Action(StrEnum):
    ENROL = "enrol"
    ADD_PHOTOS = "add-photos"
    DELETE_PHOTO = "delete-photo"
    UPDATE = "update"
    EXPIRE = "expire"
    REVIVE = "revive"  # The expiry was undone: the clock had been wrong.
    ERASE = "erase"
    IDENTIFY = "identify"
    REVIEW = "review"


@dataclass(frozen=True, slots=True)
class Origin:
    """Who asks for a change, and under which id, if they may ask again."""

    author: str
    request_id: str = ""

    @property
    def request_digest(self) -> bytes | None:
        # Callers choose the id, and might put a name in it.
        return hashlib.sha256(self.request_id.encode()).digest() if self.request_id else None


@dataclass(frozen=True, slots=True)
class AuditEntry:
    sequence: int
    time: datetime
    author: str
    action: Action
    subject_id: str
    targets: tuple[str, ...]  # The ids of the photos or match, or the names of the fields.


class AuditTrail:
    def __init__(self, database: Database, clock: Clock) -> None:
        self._database = database
        self._clock = clock

    def record(
        self,
        transaction: Connection,
        origin: Origin,
        action: Action,
        subject_id: str,
        targets: Iterable[str] = (),
    ) -> None:
        """Write an entry as part of the change that it describes."""
        transaction.execute(
            "INSERT INTO audit (time, author, action, subject_id, targets, request) "
            "VALUES (?, ?, ?, ?, ?, ?)",
            (
                to_micros(self._clock.now()),
                origin.author,
                action.value,
                subject_id,
                json.dumps(list(targets)),
                origin.request_digest,
            ),
        )

    def record_check(self, author: str, subject_ids: Sequence[str]) -> None:
        """Note that a photo was checked: an entry for each subject in it, or one for nobody."""
        with self._database.write() as transaction:
            for subject_id in subject_ids or [""]:
                self.record(transaction, Origin(author), Action.IDENTIFY, subject_id)

    def earlier(self, origin: Origin, *actions: Action) -> AuditEntry | None:
        """What this request did, if it has been made before. It must be one of `actions`."""
        if not origin.request_id:
            return None
        for entry in self._select("request = ?", origin.request_digest):
            if entry.action not in actions:
                raise InvalidField("That request_id was used for another call. Send a new one.")
            return entry
        return None

    def entries(self, after: int = 0, limit: int = 1000) -> list[AuditEntry]:
        """Oldest first."""
        return self._select("sequence > ? ORDER BY sequence LIMIT ?", after, limit)

    def _select(self, condition: str, *values: object) -> list[AuditEntry]:
        with self._database.read() as view:
            rows = view.execute(
                "SELECT sequence, time, author, action, subject_id, targets FROM audit "
                f"WHERE {condition}",
                values,
            ).fetchall()
        return [
            AuditEntry(sequence, from_micros(time), author, Action(action), id_, (*json.loads(on),))
            for sequence, time, author, action, id_, on in rows
        ]
