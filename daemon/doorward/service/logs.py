"""Log lines on standard error, in the form that suits whatever reads them."""

import logging
import os
import sys

_PRIORITIES = {"DEBUG": 7, "INFO": 6, "WARNING": 4, "ERROR": 3, "CRITICAL": 2}  # syslog(3)'s.


class JournalFormatter(logging.Formatter):
    """The journal adds the time itself, and reads a priority at the start of each line."""

    def format(self, record: logging.LogRecord) -> str:
        priority = _PRIORITIES[record.levelname]
        return "\n".join(f"<{priority}>{line}" for line in super().format(record).splitlines())


def start_logging(level: str) -> None:
    """Show doorward's messages from `level` up, and its libraries' warnings."""
    handler = logging.StreamHandler()
    stream = os.fstat(sys.stderr.fileno())
    if os.environ.get("JOURNAL_STREAM") == f"{stream.st_dev}:{stream.st_ino}":
        handler.setFormatter(JournalFormatter())
    else:
        layout = "%(asctime)s %(levelname)-7s %(message)s"
        handler.setFormatter(logging.Formatter(layout, "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("doorward").setLevel(level.upper())
