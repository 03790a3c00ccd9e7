"""The event log. Each subscriber is a cursor on it: the last sequence that they have seen."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from sqlite3 import Connection
from typing import Any

import msgspec

from doorward.clock import Clock
from doorward.errors import DoorwardError
from doorward.store.audit import Action, AuditTrail, Origin
from doorward.store.database import Database, from_micros, new_id, to_micros
from doorward.store.facts import read_fact, write_fact
from doorward.store.records import (
    Detail,
    Erasure,
    Event,
    HealthChange,
    Match,
    Pause,
    Review,
    Taking,
    Verdict,
)
from doorward.store.refusals import NotFound

TRIM_BATCH = 200  # Events in one transaction, so that a live match never waits long behind it.

_decode_detail = msgspec.json.Decoder(Detail).decode
_decode_review = msgspec.json.Decoder(Review).decode


class CursorLost(DoorwardError):
    """Resuming from this cursor would leave a gap."""


@dataclass(frozen=True, slots=True)
class MatchQuery:
    """Each field that is set narrows the search."""

    subject_id: str | None = None
    camera: str | None = None
    verdict: Verdict | None = None
    start: datetime | None = None
    end: datetime | None = None
    before_sequence: int | None = None
    alerts_only: bool = False


class EventLog:
    def __init__(self, database: Database, audit: AuditTrail, clock: Clock, node: str) -> None:
        self._database = database
        self._audit = audit
        self._clock = clock
        self.node = node
        # Called on the writer's thread when new events are on disk. They must not block.
        self.listeners: list[Callable[[], None]] = []
        # Rises when something is erased: events read before then must be read again.
        self.erasures = 0
        with database.read() as view:
            self.log_id: str = read_fact(view, "log_id")

    def add_match(self, camera: str, subject_key: int, match: Match, crop: bytes | None) -> bool:
        """Log a match, unless its subject has been erased since it was made."""
        with self._database.write() as transaction:
            subject = transaction.execute(
                "SELECT id FROM subjects WHERE key = ?", (subject_key,)
            ).fetchone()
            if subject:
                self._append(transaction, match, camera, subject[0], crop)
        return subject is not None

    def add_health_change(self, camera: str, change: HealthChange) -> None:
        with self._database.write() as transaction:
            self._append(transaction, change, camera)

    def review(self, match_id: str, verdict: Verdict, note: str, origin: Origin) -> Event:
        """Record a verdict. A rejected match was a stranger, so its crop is erased."""
        with self._database.write() as transaction:
            match = self._match(transaction, match_id)
            if not self._audit.earlier(origin, Action.REVIEW):
                review = Review(match_id, verdict, note, origin.author)
                self._append(transaction, review, match.camera, match.subject_id)
                set_verdict(transaction, match_id, verdict, review=newest_sequence(transaction))
                _set_taker(transaction, match_id, origin.author)
                self._database.after_commit(self._count_erasure)
                targets = match_id, verdict.value
                self._audit.record(transaction, origin, Action.REVIEW, match.subject_id, targets)
                match = self._match(transaction, match_id)
        if verdict is Verdict.REJECTED:
            self._database.scrub()
        return match

    def take(self, match_id: str, origin: Origin) -> Event:
        """Say who is dealing with a match. The first to take it keeps it."""
        with self._database.write() as transaction:
            match = self._match(transaction, match_id)
            if not match.taken_by:
                taking = Taking(match_id, origin.author)
                self._append(transaction, taking, match.camera, match.subject_id)
                _set_taker(transaction, match_id, origin.author)
                self._audit.record(transaction, origin, Action.TAKE, match.subject_id, [match_id])
            return self._match(transaction, match_id)

    def pause(self, subject_id: str, until: datetime | None, note: str, origin: Origin) -> None:
        """Replace any pause that the subject has."""
        action = Action.PAUSE if until else Action.END_PAUSE
        with self._database.write() as transaction:
            if self._audit.earlier(origin, action):
                return
            if not transaction.execute(
                "SELECT 1 FROM subjects WHERE id = ?", [subject_id]
            ).fetchone():
                raise NotFound("There is no subject with that id. They may have been erased.")
            self._append(transaction, Pause(until, note, origin.author), subject_id=subject_id)
            targets = [f"{until:%FT%TZ}"] if until else []
            self._audit.record(transaction, origin, action, subject_id, targets)

    def pauses(self, now: datetime, subject_id: str = "") -> list[Event]:
        """Those in force, for one subject or for all."""
        whose = "subject_id = ?" if subject_id else "? = ''"
        latest = f"SELECT max(sequence) FROM events WHERE kind = 'pause' AND {whose}"
        with self._database.read() as view:
            events = _select(view, f"sequence IN ({latest} GROUP BY subject_id)", [subject_id])
        return [
            event
            for event in events
            if isinstance(event.detail, Pause) and now < (event.detail.until or now)
        ]

    def last_alerted(self, subject_id: str, camera: str) -> datetime | None:
        """A rejected alert does not count: it was for someone else."""
        condition = "alert AND subject_id = ? AND camera = ? AND +verdict != 'rejected'"
        with self._database.read() as view:
            last = _select(
                view, f"{condition} ORDER BY sequence DESC LIMIT 1", [subject_id, camera]
            )
        return last[0].detail.frame_time if last and isinstance(last[0].detail, Match) else None

    def latest_health(self) -> list[tuple[str, HealthChange]]:
        """The last word on each part of the daemon, with its camera."""
        with self._database.read() as view:
            events = _select(view, "kind = 'health' ORDER BY sequence", [])
        latest = {
            (change.topic, event.camera, change.output): (event.camera, change)
            for event in events
            if isinstance(change := event.detail, HealthChange)
        }
        return [*latest.values()]

    def at(self, sequence: int, *, crops: bool = False) -> Event | None:
        with self._database.read() as view:
            return next(iter(_select(view, "sequence = ?", [sequence], crops)), None)

    def erase_subject(self, transaction: Connection, subject_id: str, author: str) -> None:
        """Replace all events on a subject with one that says that they are gone."""
        transaction.execute("DELETE FROM events WHERE subject_id = ?", (subject_id,))
        self._database.after_commit(self._count_erasure)
        self._append(transaction, Erasure(author), subject_id=subject_id)

    def trim(self, before: datetime) -> int:
        """Erase a batch of the events older than `before`, and say how many went."""
        with self._database.write() as transaction:
            erased = transaction.execute(
                "DELETE FROM events WHERE sequence IN "
                "(SELECT sequence FROM events WHERE time < ? ORDER BY time LIMIT ?) "
                "RETURNING sequence",
                (to_micros(before), TRIM_BATCH),
            ).fetchall()
            if erased:
                (through,) = max(erased)
                # An event stamped by a wrong clock may go out of turn. Older ones stay reachable.
                (oldest,) = transaction.execute("SELECT min(sequence) FROM events").fetchone()
                if oldest is not None:
                    through = min(through, oldest - 1)
                through = max(through, read_fact(transaction, "trimmed_through"))
                write_fact(transaction, "trimmed_through", through)
        return len(erased)

    def span(self) -> tuple[int, int]:
        """The oldest and the newest cursor that are valid."""
        with self._database.read() as view:
            return read_fact(view, "trimmed_through"), newest_sequence(view)

    def after(self, cursor: int, limit: int, *, crops: bool = False) -> list[Event]:
        """The next events, oldest first."""
        with self._database.read() as view:
            if cursor < (oldest := read_fact(view, "trimmed_through")):
                raise CursorLost(
                    f"Events up to sequence {oldest} are no longer kept, so resuming after "
                    f"{cursor} would leave a gap. Start after 0 for the oldest that is kept."
                )
            return _select(view, "sequence > ? ORDER BY sequence LIMIT ?", [cursor, limit], crops)

    def matches(self, query: MatchQuery, limit: int, *, crops: bool = False) -> list[Event]:
        """Newest first."""
        start, end = query.start and to_micros(query.start), query.end and to_micros(query.end)
        # SQLite is told which index is best, since it has no statistics: a + rules one out.
        unindexed = "+" if query.subject_id else ""
        by_time = "FROM events INDEXED BY events_by_time WHERE time"
        tests = {
            "subject_id = ?": query.subject_id,
            f"{unindexed}camera = ?": query.camera,
            f"{unindexed}verdict = ?": query.verdict and query.verdict.value,
            f"sequence >= (SELECT min(sequence) {by_time} >= ?)": start,
            f"sequence <= (SELECT max(sequence) {by_time} < ?)": end,
            "+time >= ?": start,  # The clock may have jumped within those sequences.
            "+time < ?": end,
            "sequence < ?": query.before_sequence,
        }
        wanted = {test: value for test, value in tests.items() if value is not None}
        condition = " AND ".join(["alert" if query.alerts_only else "verdict IS NOT NULL", *wanted])
        with self._database.read() as view:
            return _select(
                view,
                f"{condition} ORDER BY sequence DESC LIMIT ?",
                [*wanted.values(), limit],
                crops,
            )

    def match(self, match_id: str) -> Event:
        """With its crop."""
        with self._database.read() as view:
            return self._match(view, match_id, crops=True)

    def about(self, subject_id: str) -> list[Event]:
        """Every event on one subject, oldest first, with the crops."""
        with self._database.read() as view:
            return _select(view, "subject_id = ? ORDER BY sequence", [subject_id], crops=True)

    def verdicts_at(self, camera: str) -> Counter[Verdict]:
        """How a camera's reviewed matches were judged."""
        query = "SELECT count(*) FROM events WHERE camera = ? AND verdict = ?"
        with self._database.read() as view:
            return Counter(
                {
                    verdict: view.execute(query, (camera, verdict.value)).fetchone()[0]
                    for verdict in (Verdict.CONFIRMED, Verdict.REJECTED)
                }
            )

    def _match(self, connection: Connection, match_id: str, crops: bool = False) -> Event:
        condition = "events.id = ? AND verdict IS NOT NULL"
        for match in _select(connection, condition, [match_id], crops):
            return match
        raise NotFound("There is no match with that id. It may have been erased, or be too old.")

    def _append(
        self,
        transaction: Connection,
        detail: Detail,
        camera: str = "",
        subject_id: str = "",
        crop: bytes | None = None,
    ) -> None:
        verdict = Verdict.UNREVIEWED.value if isinstance(detail, Match) else None
        kind, alert = detail.__struct_config__.tag, isinstance(detail, Match) and not detail.hush
        time, encoded = to_micros(self._clock.now()), msgspec.json.encode(detail)
        transaction.execute(
            "INSERT INTO events "
            "(id, time, node, camera, subject_id, kind, alert, verdict, detail, crop) "
            "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (new_id(), time, self.node, camera, subject_id, kind, alert, verdict, encoded, crop),
        )
        for listener in self.listeners:
            self._database.after_commit(listener)

    def _count_erasure(self) -> None:
        self.erasures += 1


def newest_sequence(connection: Connection) -> int:
    """The highest that any event has had, erased or not."""
    row = connection.execute("SELECT seq FROM sqlite_sequence WHERE name = 'events'").fetchone()
    return row[0] if row else 0


def set_verdict(
    transaction: Connection, match_id: str, verdict: Verdict, *, review: int | None
) -> None:
    transaction.execute(
        "UPDATE events SET verdict = ?1, review = ?2, crop = iif(?1 = 'rejected', NULL, crop) "
        "WHERE id = ?3",
        (verdict.value, review, match_id),
    )


def _set_taker(transaction: Connection, match_id: str, author: str) -> None:
    transaction.execute(
        "UPDATE events SET taken_by = ifnull(taken_by, ?) WHERE id = ?", (author, match_id)
    )


def _select(
    connection: Connection, condition: str, values: list[object], crops: bool = False
) -> list[Event]:
    rows = connection.execute(
        f"""SELECT sequence, events.id, time, node, camera, subject_id, ifnull(name, ''),
                   ifnull(category, ''), verdict, detail, {"crop" if crops else "NULL"},
                   (SELECT detail FROM events AS reviews WHERE reviews.sequence = events.review),
                   ifnull(taken_by, '')
            FROM events LEFT JOIN subjects ON subjects.id = subject_id WHERE {condition}""",
        values,
    )
    return [_event(*row) for row in rows]


def _event(sequence: int, id_: str, time: int, *columns: Any) -> Event:
    node, camera, subject_id, name, category, verdict, detail, crop, review, taker = columns
    verdict, detail = verdict and Verdict(verdict), _decode_detail(detail)
    when, review = from_micros(time), review and _decode_review(review)
    subject = subject_id, name, category
    return Event(sequence, id_, when, node, camera, *subject, verdict, detail, crop, review, taker)
