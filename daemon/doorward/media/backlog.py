"""The packets between a camera's reader and its decoder, shed before they grow old."""

import threading
from collections import deque
from dataclasses import dataclass

from doorward.media.connection import Connection
from doorward.media.video import Packet

LATE_SECONDS = 0.3  # A longer wait means that the decoder is falling behind.
STALE_SECONDS = 0.8  # Past this, nothing is decoded until the next keyframe.


@dataclass(frozen=True, slots=True, eq=False)
class Arrival:
    connection: Connection
    packet: Packet
    time: float  # Monotonic.


@dataclass(frozen=True, slots=True)
class Shed:
    """Packets were thrown away here, so the decoder must give up what it holds."""

    packets: int


@dataclass(frozen=True, slots=True)
class Break:
    """The stream ends here: it failed for `reason`, or else a recording starts again."""

    reason: str | None


Item = Arrival | Shed | Break


class Backlog:
    """A queue for two threads. Writing never waits, and it holds a second of video at most."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._items: deque[Item] = deque()
        self._awaiting_keyframe = False
        self._unreported = 0  # Packets shed since the last `Shed`.

    def add(self, arrival: Arrival) -> None:
        with self._changed:
            oldest = next((item for item in self._items if isinstance(item, Arrival)), arrival)
            wait = arrival.time - oldest.time
            if arrival.packet.is_keyframe:
                if wait > LATE_SECONDS or self._awaiting_keyframe:
                    self._shed(spare=None)
                self._awaiting_keyframe = False
            elif wait > STALE_SECONDS and not self._awaiting_keyframe:
                # However slow the decoder, it gets one picture for each keyframe interval.
                keyframes = [item for item in self._arrivals() if item.packet.is_keyframe]
                self._shed(spare=keyframes[-1] if keyframes else None)
                self._awaiting_keyframe = True
            if self._awaiting_keyframe:
                self._unreported += 1
            else:
                self._items.append(arrival)
            self._changed.notify()

    def end(self, reason: str | None) -> None:
        with self._changed:
            if self._items and isinstance(self._items[-1], Break):
                self._items.pop()
            self._items.append(Break(reason))
            self._awaiting_keyframe, self._unreported = False, 0
            self._changed.notify()

    def wait(self, timeout: float) -> None:
        """Until there is something to take."""
        with self._changed:
            if not self._items:
                self._changed.wait(timeout)

    def take(self) -> Item | None:
        with self._changed:
            return self._items.popleft() if self._items else None

    def _arrivals(self) -> list[Arrival]:
        return [item for item in self._items if isinstance(item, Arrival)]

    def _shed(self, spare: Arrival | None) -> None:
        """Drop every packet but `spare`, and fold the marks between them into one of each kind."""
        arrivals = self._arrivals()
        before = arrivals.index(spare) if spare else len(arrivals)
        marked = sum(item.packets for item in self._items if isinstance(item, Shed))
        breaks = [item for item in self._items if isinstance(item, Break)]
        self._items = deque([*breaks[-1:], Shed(self._unreported + marked + before)])
        self._unreported = 0
        if spare:
            self._items += (spare, Shed(len(arrivals) - before - 1))
