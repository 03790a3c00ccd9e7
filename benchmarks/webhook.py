"""How soon a match reaches a loopback webhook in another process.

The real daemon loops real clips, one on each camera, with no quiet time, so that every match is an
alert. The time runs from the decoding of the deciding frame to the arrival of the whole request.
"""

import sys
import tempfile
from datetime import datetime
from pathlib import Path

from benchmarks.latency import signers
from benchmarks.serving import print_spread
from tests.support.daemon import DaemonProcess
from tests.support.rtsp import wait_for
from tests.support.webhook import Receiver


def main(alerts):
    photos, cameras = signers()
    with tempfile.TemporaryDirectory() as folder, Receiver() as receiver:
        config = Path(folder, "doorward.toml")
        config.write_text("alerts.quiet_seconds = 0")
        options = "--profile=neural", f"--config={config}", f"--webhook={receiver.url}"
        with DaemonProcess(folder, *options, *cameras) as daemon:
            for name, photo in photos.items():
                daemon.client.enroll(name, [photo], force=True)
            wait_for(lambda: len(receiver.requests) >= alerts, 3600)
            dropped = sum(camera.frames_dropped for camera in daemon.client.cameras())
    seconds = [
        request.arrived - datetime.fromisoformat(message["time"]).timestamp()
        for request, message in zip(receiver.requests, receiver.messages(), strict=False)
        if message["event_type"] == "alert"
    ]
    print(f"{len(seconds):,} alerts, {len(cameras)} cameras, {dropped} frames dropped")
    print_spread("deciding frame decoded, to webhook", seconds, 0.1)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
