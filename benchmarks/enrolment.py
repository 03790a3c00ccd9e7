"""Enrolling one photo into a long list while a camera runs, and the daemon's memory.

The list is synthetic. The photos are LFW's, each of a new person, and are timed at the client
until the call returns, by when the subject is on disk and searchable. The cameras loop the
1080p crowd clip.
"""

import argparse
import tempfile
import time
from pathlib import Path

from benchmarks.serving import crowd_cameras, fill_list, lfw_photos, print_spread, resident_bytes
from doorward.client import Client, Refused
from tests.support.daemon import DaemonProcess
from tests.support.rtsp import wait_for

CLIP = "crowd-1080p.mp4"
SETTLING_FRAMES = 50  # Well into the clip, where faces have been seen.
CAMERAS = 3


def settle(client: Client) -> None:
    wait_for(lambda: all(each.frames_analysed > SETTLING_FRAMES for each in client.cameras()), 120)


def memory(folder: str, cameras: int) -> int:
    with DaemonProcess(folder, "--profile=neural", *crowd_cameras(cameras, CLIP)) as daemon:
        settle(daemon.client)
        return resident_bytes(daemon)


def time_enrolments(folder: str, count: int) -> None:
    with DaemonProcess(folder, "--profile=neural", *crowd_cameras(1, CLIP)) as daemon:
        client, seconds = daemon.client, []
        settle(client)
        (before,) = client.cameras()
        for path in lfw_photos(count):
            photo, start = path.read_bytes(), time.perf_counter()
            try:
                client.enroll(path.parent.name, [photo])
            except Refused:
                continue
            seconds.append(time.perf_counter() - start)
        (after,) = client.cameras()
    print_spread(f"{len(seconds)} enrolments ({count - len(seconds)} refused)", seconds, 0.15)
    print(
        f"frames meanwhile: {after.frames_analysed - before.frames_analysed} analysed, "
        f"{after.frames_dropped - before.frames_dropped} dropped (target: none dropped)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=10_000)
    parser.add_argument("--photos", type=int, default=500)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryDirectory() as full:
        fill_list(Path(full) / "state", options.subjects)
        memory(empty, 0)  # It may have to compile kernels, which takes memory that is not typical.
        base, listed, watching = memory(empty, 0), memory(full, 0), memory(empty, CAMERAS)
        print(f"A list of {options.subjects:,} synthetic subjects")
        time_enrolments(full, options.photos)
    print(f"memory, idle           {base / 1e6:6.0f} MB   (target: 400)")
    print(f"  for each camera      {(watching - base) / CAMERAS / 1e6:6.0f} MB   (target: 40)")
    print(
        f"  for each subject     {(listed - base) / options.subjects / 1e3:6.1f} kB   (target: 5)"
    )


if __name__ == "__main__":
    main()
