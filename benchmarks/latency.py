"""How soon a subscriber in another process hears of a match.

The real daemon loops real clips, one on each camera. Each match carries the times at which its
deciding frame and its visit's first usable view were decoded, by the subscriber's own clock.
The signers appear close to the camera. The crowd walks up from afar, so its first usable views
are seldom good enough to decide on.
"""

import csv
import tempfile
import time
from itertools import islice

from benchmarks.crowd import frames_of
from benchmarks.serving import CROWD, crowd_cameras, print_spread
from benchmarks.timing import DATA
from doorward.media.folders import photos_by_person
from doorward.media.photos import encode_jpeg
from tests.support.daemon import DaemonProcess


def signers():
    """Each person is enrolled from their first clip, and the other clips are the cameras."""
    photos, cameras = {}, []
    with (DATA / "signers/identities.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            clip = DATA / "signers" / row["clip"]
            if row["person"] in photos:
                cameras.append(f"--camera={clip.stem}={clip}")
            else:
                frame = next(frames_of(clip))
                photos[row["person"]] = encode_jpeg(frame.colour(frame.bounds, frame.bounds[2:]))
    return photos, cameras


def crowd():
    by_person = photos_by_person(CROWD / "photos")
    photos = {name: path.read_bytes() for name, [path] in by_person.items()}
    return photos, crowd_cameras(3, "crowd-600p.mp4")


def measure(scene, matches):
    photos, cameras = scene()
    from_frame, from_first_view = [], []
    with (
        tempfile.TemporaryDirectory() as folder,
        DaemonProcess(folder, "--profile=neural", *cameras) as daemon,
    ):
        for name, photo in photos.items():
            daemon.client.enroll(name, [photo], force=True)
        listed = time.time_ns()
        # A visit that began before its subject was listed could not have been matched sooner.
        events = (
            event
            for event in daemon.client.watch()
            if event.match.first_view_time.ToNanoseconds() > listed
        )
        for event in islice(events, matches):
            heard = time.time_ns()
            from_frame.append((heard - event.match.frame_time.ToNanoseconds()) / 1e9)
            from_first_view.append((heard - event.match.first_view_time.ToNanoseconds()) / 1e9)
        dropped = sum(camera.frames_dropped for camera in daemon.client.cameras())
    print(
        f"{scene.__name__}: {matches:,} matches, {len(cameras)} cameras, {dropped} frames dropped"
    )
    print_spread("deciding frame decoded, to subscriber", from_frame, 0.05)
    print_spread("first usable view decoded, to subscriber", from_first_view, 0.5)


def main():
    measure(signers, 1000)
    measure(crowd, 140)


if __name__ == "__main__":
    main()
