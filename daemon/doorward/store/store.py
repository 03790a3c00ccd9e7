"""The state folder's database, as the rooms above see it."""

from pathlib import Path

from doorward.clock import Clock
from doorward.store.audit import AuditTrail
from doorward.store.database import Database
from doorward.store.events import EventLog
from doorward.store.subjects import Subjects
from doorward.store.templates import Templates

FILE_NAME = "doorward.db"


class Store:
    """Thread-safe. Any method of any part may raise `StorageFailed`."""

    def __init__(self, folder: Path, clock: Clock, node: str) -> None:
        self._database = Database(folder / FILE_NAME)
        self.audit = AuditTrail(self._database, clock)
        self.events = EventLog(self._database, self.audit, clock, node)
        self.subjects = Subjects(self._database, self.audit, self.events)
        self.templates = Templates(self._database)

    @property
    def fault(self) -> str:
        """Why the latest write failed, or empty if it did not."""
        return self._database.fault

    def scrub(self) -> None:
        """Wipe from the disk whatever has been deleted."""
        self._database.scrub()

    def close(self) -> None:
        self._database.close()
