"""A real RTSP server on loopback, and FFmpeg publishing to it as a camera would.

with RtspServer(program, tmp_path) as server:
    url = server.publish(clip)
"""

import json
import signal
import socket
import subprocess
import time


def free_port(kind=socket.SOCK_STREAM, port=0):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", port))
        return probe.getsockname()[1]


def _free_udp_pair():
    """RTP needs an even port, and RTCP the one after."""
    while True:
        even = free_port(socket.SOCK_DGRAM) & ~1
        try:
            return [free_port(socket.SOCK_DGRAM, port) for port in (even, even + 1)]
        except OSError:
            continue


def wait_for(condition, seconds=20):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return value


class RtspServer:
    """mediamtx. Anyone may publish. With `password`, only the user `viewer` may watch."""

    def __init__(self, program, folder, *, password=None, transport="tcp"):
        self._mediamtx, self._ffmpeg = program("mediamtx"), program("ffmpeg")
        self._folder = folder
        self._server = None
        self._publishers = {}
        self.port = free_port()
        self._config, self._log = folder / "mediamtx.yml", folder / "mediamtx.log"
        rtp, rtcp = _free_udp_pair()
        reader = {"user": "viewer", "pass": password} if password else {"user": "any"}
        settings = {
            "rtspAddress": f"127.0.0.1:{self.port}",
            "rtpAddress": f"127.0.0.1:{rtp}",
            "rtcpAddress": f"127.0.0.1:{rtcp}",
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
