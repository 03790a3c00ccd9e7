"""Time, passed in so that tests can move it."""

import time
from datetime import UTC, datetime


class Clock:
    """The machine's clocks. Tests subclass it."""

    def now(self) -> datetime:
        """The date and time in UTC. It may jump, so never measure with it."""
        return datetime.now(UTC)

    def monotonic(self) -> float:
        """Seconds from an arbitrary start, which never go back."""
        return time.monotonic()
