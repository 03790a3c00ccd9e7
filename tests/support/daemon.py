"""The real daemon in a process of its own.

with DaemonProcess(tmp_path, "--camera", f"door={clip}") as daemon:
    daemon.client.enroll("Subject 1", [photo])
"""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from doorward.client import Client, Unreachable

DOORWARD = [sys.executable, "-m", "doorward.cli"]
START_SECONDS = 240  # A first start compiles the kernels, on a machine that other tests share.

_OUTSIDE = Path(os.environ.get("DOORWARD_TEST_DATA", Path(__file__).parents[3] / "shared"))
# Where this holds no models, the profile `auto` is classic, so tests run either way.
MODELS = (_OUTSIDE / "models").absolute()


class DaemonProcess:
    """It keeps its state and log in `folder`. Metrics and console are off unless asked for."""

    def __init__(self, folder, *arguments, environment=()):
        self.state = Path(folder) / "state"
        self.arguments = list(arguments)
        self.environment = {**os.environ, "DOORWARD_MODELS": str(MODELS), **dict(environment)}
        self.client = Client(self.state)
        self.process = None
        self._log = Path(folder) / "daemon.log"

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.client.close()
        self.kill()

    @property
    def log(self):
        return self._log.read_text()

    @property
    def command(self):
        quiet = "--metrics", "off", "--console", "off"
        return [*DOORWARD, "serve", "--state", self.state, *quiet, *self.arguments]

    def start(self):
        """Returns once it answers."""
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                self.command, env=self.environment, stdout=log, stderr=log
            )
        deadline = time.monotonic() + START_SECONDS
        with Client(self.state) as probe:
            while True:
                assert self.process.poll() is None, self.log
                assert time.monotonic() < deadline, self.log
                try:
                    return probe.status()
                except Unreachable:
                    time.sleep(0.02)

    def stop(self):
        """Send SIGTERM, and return the exit status."""
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(30)

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def refusal(self):
        """What a start that must fail says."""
        ended = subprocess.run(
            self.command,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=START_SECONDS,
        )
        assert ended.returncode in (1, 2), ended.stderr
        assert "Traceback" not in ended.stderr, ended.stderr
        return ended.stderr

    def run(self, *arguments):
        """Run a client command against this daemon."""
        return subprocess.run(
            [*DOORWARD, *arguments, "--state", self.state],
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=START_SECONDS,
        )
