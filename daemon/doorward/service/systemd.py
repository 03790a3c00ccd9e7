"""Tells systemd how the service is doing, as sd_notify(3) describes. Elsewhere it is idle."""

import logging
import os
import socket

from doorward.clock import Clock

log = logging.getLogger(__name__)


class Notifier:
    def __init__(self, clock: Clock) -> None:
        address = os.environ.get("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        self._clock = clock
        ours = os.environ.get("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        self._watchdog_seconds = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 if ours else 0
        self._next_feed = clock.monotonic()
        self._status = ""

    def ready(self) -> None:
        self._send("READY=1")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def status(self, line: str) -> None:
        """The line that `systemctl status` shows."""
        if line != self._status:
            self._status = line
            self._send(f"STATUS={' '.join(line.split())}")

    def feed_watchdog(self) -> None:
        """Call it often while all is well. It writes only as often as systemd needs."""
        now = self._clock.monotonic()
        if self._watchdog_seconds and now >= self._next_feed:
            self._next_feed = now + self._watchdog_seconds / 4
            self._send("WATCHDOG=1")

    def _send(self, message: str) -> None:
        if not self._address:
            return
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            try:
                channel.sendto(message.encode(errors="replace"), socket.MSG_DONTWAIT, self._address)
            except OSError as error:
                log.warning("Cannot notify systemd: %s", error.strerror)
