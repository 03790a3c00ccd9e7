"""Who did what, and when. The trail is also how a retried request is recognised."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from sqlite3 import Connection

from doorward.clock import Clock
from doorward.store.database import Database, from_micros, to_micros
from doorward.store.refusals import InvalidField

PAGE = 1000


class Action(StrEnum):
    ENROL = "enrol"
    ADD_PHOTOS = "add-photos"
    DELETE_PHOTO = "delete-photo"
    UPDATE = "update"
    EXPIRE = "expire"
    REVIVE = "revive"  # The expiry was undone: the clock had been wrong.
    ERASE = "erase"
    IDENTIFY = "identify"
    CHECK_PHOTO = "check-photo"
    REVIEW = "review"
    TAKE = "take"
    PAUSE = "pause"
    END_PAUSE = "end-pause"
    TEST_OUTPUT = "test-output"
    EXPLAIN = "explain"
    EXPORT = "export"
    EXPORT_AUDIT = "export-audit"
    BACKUP = "backup"
    RESTORE = "restore"
    ADD_CAMERA = "add-camera"
    UPDATE_CAMERA = "update-camera"
    DELETE_CAMERA = "delete-camera"
    CREATE_TOKEN = "create-token"
    REVOKE_TOKEN = "revoke-token"
    INVITE = "invite"  # A sign-in code was made.
    SIGN_IN = "sign-in"
    SIGN_OUT = "sign-out"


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
    subject_name: str  # As it is now, and empty once they are erased. The trail holds none.
    targets: tuple[str, ...]  # Ids of photos, matches or tokens, and names of cameras or fields.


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

    def note(
        self,
        author: str,
        action: Action,
        subject_ids: Sequence[str] = (),
        targets: Sequence[str] = (),
    ) -> None:
        """Record what changes nothing: an entry for each subject concerned, or one for nobody."""
        with self._database.write() as transaction:
            for subject_id in subject_ids or [""]:
                self.record(transaction, Origin(author), action, subject_id, targets)

    def earlier(self, origin: Origin, *actions: Action) -> AuditEntry | None:
        """What this request did, if it has been made before. It must be one of `actions`."""
        if not origin.request_id:
            return None
        for entry in self._select("request = ?", origin.request_digest):
            if entry.action not in actions:
                raise InvalidField("That request_id was used for another call. Send a new one.")
            return entry
        return None

    def pages(self, subject_id: str = "") -> Iterator[list[AuditEntry]]:
        """The whole trail, or one subject's, oldest first. No read stays open between pages."""
        after, condition = 0, f"{_on(subject_id)} AND sequence > ? ORDER BY sequence LIMIT {PAGE}"
        while page := self._select(condition, subject_id, after):
            yield page
            after = page[-1].sequence

    def latest(self, before: int | None, limit: int, subject_id: str = "") -> list[AuditEntry]:
        """Newest first."""
        condition = f"{_on(subject_id)} AND sequence < ? ORDER BY sequence DESC LIMIT ?"
        return self._select(condition, subject_id, 2**63 - 1 if before is None else before, limit)

    def _select(self, condition: str, *values: object) -> list[AuditEntry]:
        with self._database.read() as view:
            rows = view.execute(
                "SELECT sequence, time, audit.author, action, subject_id, ifnull(name, ''), targets"
                f" FROM audit LEFT JOIN subjects ON subjects.id = subject_id WHERE {condition}",
                values,
            ).fetchall()
        return [
            AuditEntry(at, from_micros(time), author, Action(action), id_, name, (*json.loads(on),))
            for at, time, author, action, id_, name, on in rows
        ]


def _on(subject_id: str) -> str:
    """A condition that takes `subject_id` as its value, and keeps everything if that is empty."""
    return "subject_id = ?" if subject_id else "? = ''"
