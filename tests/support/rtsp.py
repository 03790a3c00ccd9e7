"""A real RTSP server on loopback, and FFmpeg publishing to it as a camera would.

with RtspServer(program, tmp_path) as server:
    url = server.publish(clip)
"""

import json
import os
import random
import signal
import socket
import subprocess
import time
from contextlib import suppress
from itertools import cycle

# Below those that the kernel hands out, which any connection might take while a server is down.
# Each of pytest's workers goes round its own.
_FIRST_PORT = 10_000 + 2000 * (int(os.environ.get("PYTEST_XDIST_WORKER", "gw10")[2:]) % 11)
_ports = cycle(random.sample(range(_FIRST_PORT, _FIRST_PORT + 2000, 2), 1000))


def free_port():
    """It is even. It is free for TCP and UDP, and so is the next for UDP, as RTP needs."""
    while True:
        port = next(_ports)
        wanted = (
            (socket.SOCK_STREAM, port),
            (socket.SOCK_DGRAM, port),
            (socket.SOCK_DGRAM, port + 1),
        )
        with suppress(OSError):
            for kind, number in wanted:
                with socket.socket(type=kind) as probe:
                    probe.bind(("127.0.0.1", number))
            return port


def wait_for(condition, seconds=20):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return value


def wait_until_listening(process, port):
    def listening():
        assert process.poll() is None
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    wait_for(listening)


class RtspServer:
    """mediamtx. Anyone may publish. With `password`, only the user `viewer` may watch."""

    def __init__(self, program, folder, *, password=None, transport="tcp"):
        self._mediamtx, self._ffmpeg = program("mediamtx"), program("ffmpeg")
        self._folder = folder
        self._server = None
        self._publishers = {}
        self.port = free_port()
        self._config, self._log = folder / "mediamtx.yml", folder / "mediamtx.log"
        rtp = free_port()
        reader = {"user": "viewer", "pass": password} if password else {"user": "any"}
        settings = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtpAddress": f"127.0.0.1:{rtp}",
            "rtcpAddress": f"127.0.0.1:{rtp + 1}",
            "rtspTransports": [transport],
            **dict.fromkeys(["rtmp", "hls", "webrtc", "srt"], False),
            "authInternalUsers": [
                {"user": "any", "permissions": [{"action": "publish"}]},
                reader | {"permissions": [{"action": "read"}]},
            ],
            "paths": {"all_others": {}},
        }
        self._transport = transport
        self._config.write_text(json.dumps(settings))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def url(self, path="door", credentials=""):
        return f"rtsp://{credentials and credentials + '@'}127.0.0.1:{self.port}/{path}"

    def start(self):
        with self._log.open("w") as log:
            self._server = subprocess.Popen(
                [self._mediamtx, self._config], cwd=self._folder, stdout=log, stderr=log
            )
        self._await_log(self._server, "[RTSP] ", 1)

    def stop(self):
        """As a power cut: no goodbye to those who watch."""
        for process in filter(None, [self._server, *self._publishers.values()]):
            process.kill()
            process.wait()
        self._server, self._publishers = None, {}

    def hang(self):
        """Go silent, with every connection left open."""
        self._server.send_signal(signal.SIGSTOP)

    def resume(self):
        self._server.send_signal(signal.SIGCONT)

    def publish(self, clip, path="door", arguments=("-c", "copy")):
        """Loop `clip` at its own pace, and return its address once it can be watched."""
        line = f"is publishing to path '{path}'"
        earlier = self._log.read_text().count(line)
        source = ["-re", "-stream_loop", "-1", "-i", clip]
        sink = ["-f", "rtsp", "-rtsp_transport", self._transport, self.url(path)]
        publisher = self._publishers[path] = subprocess.Popen(
            [self._ffmpeg, "-nostdin", "-v", "error", *source, *arguments, *sink]
        )
        self._await_log(publisher, line, earlier + 1)
        return self.url(path)

    def unpublish(self, path="door"):
        publisher = self._publishers.pop(path)
        publisher.kill()
        publisher.wait()

    def _await_log(self, process, text, count):
        def logged():
            assert process.poll() is None, self._log.read_text()
            return self._log.read_text().count(text) >= count

        try:
            wait_for(logged)
        except AssertionError:
            self.stop()
            raise
