"""How soon a subscriber in another process hears of a match.

The real daemon loops the crowd clip on several cameras, with all 24 of its people listed. The
cameras play in step, so their matches come in bursts. Each match carries the times at which its
deciding frame and its visit's first usable view were decoded, by the subscriber's own clock.
"""

import argparse
import tempfile
import time
from itertools import islice

from benchmarks.serving import CROWD, crowd_cameras, print_spread
from doorward.media.folders import photos_by_person
from tests.support.daemon import DaemonProcess


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--matches", type=int, default=1000)
    parser.add_argument("--cameras", type=int, default=4)
    options = parser.parse_args()
    arguments = ["--profile=neural", *crowd_cameras(options.cameras, "crowd-600p.mp4")]
    from_frame, from_first_view = [], []
    with tempfile.TemporaryDirectory() as folder, DaemonProcess(folder, *arguments) as daemon:
        for name, photos in photos_by_person(CROWD / "photos").items():
            daemon.client.enroll(name, [photo.read_bytes() for photo in photos], force=True)
        listed = time.time_ns()
        # A visit that began before its subject was listed could not have been matched sooner.
        events = (
            event
            for event in daemon.client.watch()
            if event.match.first_view_time.ToNanoseconds() > listed
        )
        for event in islice(events, options.matches):
            heard = time.time_ns()
            from_frame.append((heard - event.match.frame_time.ToNanoseconds()) / 1e9)
            from_first_view.append((heard - event.match.first_view_time.ToNanoseconds()) / 1e9)
        dropped = sum(camera.frames_dropped for camera in daemon.client.cameras())
    print(f"{len(from_frame):,} matches on {options.cameras} cameras, {dropped} frames dropped")
    print_spread("deciding frame decoded, to subscriber", from_frame, 0.05)
    print_spread("first usable view decoded, to subscriber", from_first_view, 0.5)


if __name__ == "__main__":
    main()
