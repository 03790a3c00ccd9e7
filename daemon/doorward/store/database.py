"""The SQLite file: one writer at a time, any number of readers, and erasure that leaves nothing."""

import secrets
import sqlite3
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from importlib.resources import files
from pathlib import Path

from doorward.errors import DoorwardError

SCHEMA_VERSION = 1
PAGE_BYTES = 1024  # The length of the schema's shields.
BUSY_SECONDS = 2.0

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_CURES = {
    sqlite3.SQLITE_FULL: "Free some disk space.",
    sqlite3.SQLITE_BUSY: "Close the other program that has it open.",
    sqlite3.SQLITE_CORRUPT: "Restore a backup, or move the file away to start afresh.",
    sqlite3.SQLITE_NOTADB: "Restore a backup, or move the file away to start afresh.",
}


class StorageFailed(DoorwardError):
    """The database could not be read or written."""


def new_id() -> str:
    return secrets.token_hex(12)


def to_micros(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND


class Database:
    """Thread-safe. A transaction is on disk when its block ends."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.fault = ""  # Why the latest write failed, if it did.
        self._write_lock = threading.Lock()
        self._after_commit: list[Callable[[], None]] = []
        self._idle_readers: deque[sqlite3.Connection] = deque()
        with self._explained():
            self._writer = self._connect()
            try:
                self._prepare()
            except BaseException:
                self._writer.close()
                raise

    def close(self) -> None:
        with self._write_lock:
            while self._idle_readers:
                self._idle_readers.pop().close()
            self._writer.close()

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """One consistent view, which waits for no writer. Keep it short: it holds up `scrub`."""
        with self._explained():
            try:
                reader = self._idle_readers.pop()
            except IndexError:
                reader = self._connect()
            try:
                reader.execute("BEGIN")
                yield reader
            finally:
                reader.rollback()
                self._idle_readers.append(reader)

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """A transaction: all of it happens, or none."""
        with self._write_lock:
            self._after_commit.clear()
            try:
                with self._explained(), self._writer:
                    changes = self._writer.total_changes
                    self._writer.execute("BEGIN IMMEDIATE")
                    yield self._writer
            except StorageFailed as error:
                self.fault = str(error)
                raise
            if self._writer.total_changes > changes:  # An empty commit proves nothing.
                self.fault = ""
            for announce in self._after_commit:
                announce()

    def after_commit(self, announce: Callable[[], None]) -> None:
        """Within `write`: call `announce` once the transaction is on disk."""
        self._after_commit.append(announce)

    def scrub(self) -> None:
        """Empty the write-ahead log, which holds on to what has been deleted."""
        with self._write_lock, self._explained():
            blocked, _, _ = self._writer.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if blocked:
            raise StorageFailed(
                f"What was erased cannot be wiped from the disk while another program reads "
                f"{self.path}. Close that program, and the daemon will finish within a minute."
            )

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self.path, timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA temp_store = MEMORY")  # Or a sort could spill faces to /tmp.
        return connection

    def _prepare(self) -> None:
        (version,) = self._writer.execute("PRAGMA user_version").fetchone()
        if version > SCHEMA_VERSION:
            raise StorageFailed(
                f"{self.path} was written by a newer doorward (format {version}, and this one "
                f"reads {SCHEMA_VERSION}). Upgrade doorward, or choose another state folder."
            )
        self._writer.executescript(f"""
            PRAGMA page_size = {PAGE_BYTES};
            PRAGMA auto_vacuum = NONE;
            PRAGMA journal_mode = WAL;
            PRAGMA wal_autocheckpoint = 4000;
            PRAGMA synchronous = FULL;
            PRAGMA foreign_keys = ON;
            PRAGMA secure_delete = ON;
        """)
        if version == 0:
            self._writer.executescript(f"""
                BEGIN IMMEDIATE;
                {files(__package__).joinpath("schema.sql").read_text()}
                INSERT INTO facts VALUES ('log_id', '{new_id()}'), ('trimmed_through', 0),
                    ('running_seconds', 0.0), ('profile', ''), ('model_id', '');
                PRAGMA user_version = {SCHEMA_VERSION};
                COMMIT;
            """)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise  # Our fault, not the disk's.
        except sqlite3.DatabaseError as error:
            cure = _CURES.get(
                getattr(error, "sqlite_errorcode", 0) & 0xFF,
                "Check that its disk has room and that this user may write to its folder.",
            )
            raise StorageFailed(f"Cannot use {self.path}: {error}. {cure}") from error
