"""`doorward import` beside the loop that one would otherwise write, in wall time.

The photos are LFW's, one for each person. The command is timed from its start to its exit, against
a running daemon, and leaves each subject checked for duplicates, on disk and searchable. The loop
reads each photo, runs cv2.FaceDetectorYN at its own size and MobileFaceNet on the aligned face, on
one thread with its models already loaded, and stores nothing.
"""

import argparse
import csv
import os
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from benchmarks.serving import lfw_photos
from benchmarks.timing import compare
from doorward.catalog import Catalog
from doorward.faces.runtime import open_session
from tests.support.daemon import MODELS, DaemonProcess

# Where ArcFace models expect the eyes, the nose and the mouth's corners, in 112 pixels.
FIVE_POINTS = np.float32([[38.3, 51.7], [73.5, 51.5], [56.0, 71.7], [41.5, 92.4], [70.7, 92.2]])


def plain_loop(photos: list[Path]) -> float:
    cv2.setNumThreads(1)
    catalog = Catalog(MODELS)
    detector = cv2.FaceDetectorYN.create(str(catalog.find("yunet")), "", (250, 250), 0.6)
    embedder = open_session(catalog.find("mobilefacenet").read_bytes())
    name, start = embedder.get_inputs()[0].name, time.perf_counter()
    for path in photos:
        pixels = cv2.imread(str(path))
        detector.setInputSize(pixels.shape[1::-1])
        _, faces = detector.detect(pixels)
        if faces is not None:
            points = max(faces, key=lambda face: face[2] * face[3])[4:14].reshape(5, 2)
            pose, _ = cv2.estimateAffinePartial2D(points, FIVE_POINTS, method=cv2.LMEDS)
            aligned = cv2.warpAffine(pixels, pose, (112, 112))
            embedder.run(None, {name: cv2.dnn.blobFromImage(aligned, 1 / 128, mean=(127.5,) * 3)})
    return time.perf_counter() - start


def cpu_seconds(daemon: DaemonProcess) -> float:
    fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def doorward_import(photos: list[Path]) -> float:
    with (
        tempfile.TemporaryDirectory() as folder,
        DaemonProcess(folder, "--profile=neural") as daemon,
    ):
        roster = Path(folder) / "people.csv"
        with roster.open("w", newline="") as file:
            rows = [(path.parent.name, path.absolute()) for path in photos]
            csv.writer(file).writerows([("name", "photo"), *rows])
        before, cpu, start = os.times(), cpu_seconds(daemon), time.perf_counter()
        outcome = daemon.run("import", roster).stdout.strip()
        seconds, cpu, after = time.perf_counter() - start, cpu_seconds(daemon) - cpu, os.times()
    client_cpu = sum(after[2:4]) - sum(before[2:4])
    print(outcome)
    print(
        f"CPU for each photo: daemon {1000 * cpu / len(photos):.1f} ms, "
        f"client {1000 * client_cpu / len(photos):.1f} ms"
    )
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=1000)
    photos = lfw_photos(parser.parse_args().photos)
    work = f"{len(photos):,} photos on {len(os.sched_getaffinity(0))} cores (target ratio: 2)"
    compare(work, doorward_import(photos), "a plain loop", plain_loop(photos))


if __name__ == "__main__":
    main()
