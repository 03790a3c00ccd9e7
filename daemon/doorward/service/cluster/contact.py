"""Whether the cluster can be reached, and how long to wait when it cannot."""

import threading
from collections.abc import Callable
from typing import TypeVar

from doorward.clock import Clock
from doorward.errors import DoorwardError

ELECTION_SECONDS = 12  # JetStream takes up to nine to replace a leader.
RECONNECT_SECONDS = 3
_PAUSE_SECONDS = 0.1

Result = TypeVar("Result")


class NoAnswer(Exception):
    """One try failed. The text says why, as part of a sentence."""


class CutOff(DoorwardError):
    """It needs the cluster, which cannot be reached. Trying again later is safe."""


class Contact:
    """Thread-safe. A short failure is ridden out, and a long one is reported at once."""

    def __init__(
        self, clock: Clock, connected: Callable[[], bool], stopping: threading.Event
    ) -> None:
        self.stopping = stopping
        self._clock = clock
        self._connected = connected
        self._lost: tuple[float, str] | None = None  # Since when, and why.

    @property
    def failure(self) -> str:
        """Why the latest try failed, if it did."""
        return lost[1] if (lost := self._lost) else ""

    def check(self) -> None:
        patience = ELECTION_SECONDS if self._connected() else RECONNECT_SECONDS
        if (lost := self._lost) and self._clock.monotonic() - lost[0] >= patience:
            raise CutOff(
                f"This node is cut off from its cluster: {lost[1]}. "
                "Try again when it is back, or use another node."
            )

    def attempt(self, work: Callable[[], Result]) -> Result:
        began = self._clock.monotonic()
        try:
            result = work()
        except NoAnswer as error:
            self._lost = (self._lost or (began,))[0], str(error)
            raise
        self._lost = None
        return result

    def insist(self, work: Callable[[], Result]) -> Result:
        while True:
            try:
                return self.attempt(work)
            except NoAnswer:
                self.check()
                if self.stopping.wait(_PAUSE_SECONDS):
                    raise CutOff("This node is stopping: use another.") from None
