"""A live source of frames, which stays current and reconnects by itself.

A reader thread takes packets the moment they come, so none waits unseen in a socket and each
one's age is known, whatever the camera's timestamps say. The caller's thread decodes them.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

from doorward.clock import Clock
from doorward.media.address import CameraAddress
from doorward.media.backlog import LATE_SECONDS, Arrival, Backlog, Break, Shed
from doorward.media.connection import CameraDown, Connection, connect
from doorward.media.frame import Frame
from doorward.media.video import Timeline, decode

RETRY_SECONDS = 0.5
BLANK_SECONDS = 15  # Longer than the keyframe interval of any camera worth watching.
_JUMP_SECONDS = 2  # A timestamp this far ahead of the clock is not believed.

_ENDED = "Its stream ended: check that it is still on."
_BLANK = "It gives no picture that decodes: use H.264, H.265 or MJPEG, of 8K at most."


@dataclass(frozen=True, slots=True)
class Reading:
    frame: Frame
    decode_seconds: float
    waited: float  # Seconds from its arrival to its decoding.
    keyframe: bool


Event = Reading | Shed | Break


class Camera:
    """`rotate` is in degrees clockwise, for a camera mounted sideways or upside down."""

    def __init__(self, address: CameraAddress, clock: Clock, rotate: int = 0) -> None:
        self._clock = clock
        self._rotate = rotate
        self._stopping = threading.Event()
        self._backlog = Backlog()
        self._reader = _Reader(address, self._backlog, clock, self._stopping)
        self._timeline = Timeline()
        self._last_frame_arrived = clock.monotonic()

    def events(
        self, turn: Callable[[], AbstractContextManager[object]] = nullcontext
    ) -> Iterator[Event | None]:
        """Connects, and runs until `stop`. With nothing to tell, it yields None each second.

        Each packet is chosen, decoded and yielded within `turn()`, so a wait there ages none.
        """
        self._reader.start()
        last: Arrival | None = None  # The last packet decoded, while the decoder holds its state.
        alive = self._clock.monotonic()
        try:
            while True:
                self._backlog.wait(timeout=1)
                with turn():
                    item = self._backlog.take()
                    if self._stopping.is_set():
                        return
                    if isinstance(item, Arrival):
                        last = item
                        yield from self._decode(item)
                    else:
                        if item and last:
                            yield from self._decode(last, drain=True)
                            last = None
                        yield item
                now = self._clock.monotonic()
                if isinstance(item, Break) and item.reason:
                    alive = now
                elif now - max(alive, self._last_frame_arrived) > BLANK_SECONDS:
                    alive = now
                    yield Break(_BLANK)
        finally:
            self.stop()

    def stop(self) -> None:
        """Returns at once. The connection closes with its next packet or timeout."""
        self._stopping.set()
        self._backlog.end(None)

    def _decode(self, arrival: Arrival, drain: bool = False) -> Iterator[Reading]:
        """With `drain`, the frames that the decoder held back for reordering."""
        decoder, started = arrival.connection.decoder, self._clock.monotonic()
        frames = decode(decoder, None if drain else arrival.packet)
        if drain:
            decoder.flush_buffers()
        now = self._clock.monotonic()
        for decoded in frames:
            elapsed = max(arrival.time - self._last_frame_arrived, 0)
            self._last_frame_arrived = arrival.time
            stamp = decoded.time if arrival.connection.stamped else None
            seconds = self._timeline.place(stamp, elapsed, elapsed + _JUMP_SECONDS)
            yield Reading(
                Frame(decoded, seconds, now, self._rotate),
                decode_seconds=(now - started) / len(frames),
                waited=started - arrival.time,
                keyframe=decoded.key_frame,
            )


class _Reader(threading.Thread):
    """Moves packets from the camera to the backlog, and connects again whenever that ends."""

    def __init__(
        self, address: CameraAddress, backlog: Backlog, clock: Clock, stopping: threading.Event
    ) -> None:
        super().__init__(name="camera-reader", daemon=True)
        self._address = address
        self._backlog = backlog
        self._clock = clock
        self._stopping = stopping

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                with connect(self._address, self._clock) as connection:
                    play = self._play if connection.recorded else self._relay
                    reason = play(connection)
            except CameraDown as error:
                reason = str(error)
            self._backlog.end(reason)
            if reason:
                self._stopping.wait(RETRY_SECONDS)

    def _relay(self, connection: Connection) -> str:
        for packet in connection.packets:
            if self._stopping.is_set():
                break
            self._backlog.add(Arrival(connection, packet, self._clock.monotonic()))
        return _ENDED

    def _play(self, connection: Connection) -> str | None:
        """Release a recording's packets at their own pace. None if it may start again."""
        start, timeline, step = self._clock.monotonic(), Timeline(), connection.frame_seconds
        position = None
        for packet in connection.packets:
            stamp = None if packet.dts is None else float(packet.dts * packet.time_base)
            position = timeline.place(stamp, step, _JUMP_SECONDS)
            now = self._clock.monotonic()
            start = max(start, now - position - LATE_SECONDS)  # No rush to make up for a pause.
            if self._stopping.wait(start + position - now):
                break
            self._backlog.add(Arrival(connection, packet, self._clock.monotonic()))
        self._stopping.wait(step)
        return _BLANK if position is None else None
