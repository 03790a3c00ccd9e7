"""A clock that tests move, and a search of a state folder's bytes."""

from datetime import UTC, datetime, timedelta

from doorward.clock import Clock


class HandClock(Clock):
    def __init__(self):
        self.date = datetime(2030, 1, 1, tzinfo=UTC)
        self.seconds = 0.0

    def now(self):
        return self.date

    def monotonic(self):
        return self.seconds

    def run(self, **span):
        """Time passes while the daemon runs."""
        self.jump(**span)
        self.seconds += timedelta(**span).total_seconds()

    def jump(self, **span):
        """Only the calendar moves, as when the clock is set or the daemon is off."""
        self.date += timedelta(**span)


def folder_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def pieces(secret, length=24, count=8):
    """Samples from the second half of `secret`, past any header that other files share."""
    half = len(secret) // 2
    return [secret[at : at + length] for at in range(half, len(secret) - length, half // count)]
