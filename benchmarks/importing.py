"""`doorward import` beside the loop that one would otherwise write, in wall time.

The command is timed from its start to its exit, against a running daemon, and leaves each subject
checked for duplicates, on disk and searchable. The loop is the baseline's, on one thread with its
models already loaded, and stores nothing. MUCT is included if DOORWARD_MUCT names its photos.
"""

import csv
import os
import tempfile
import time
from pathlib import Path

from benchmarks.baseline import Baseline
from benchmarks.serving import lfw_photos
from benchmarks.timing import compare
from tests.support.daemon import DaemonProcess

PHOTOS = 1000


def plain_loop(photos: list[tuple[str, Path]]) -> float:
    baseline, start = Baseline(), time.perf_counter()
    for name, path in photos:
        baseline.enrol(name, path)
    return time.perf_counter() - start


def cpu_seconds(daemon: DaemonProcess) -> float:
    fields = Path(f"/proc/{daemon.process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def doorward_import(photos: list[tuple[str, Path]]) -> float:
    with (
        tempfile.TemporaryDirectory() as folder,
        DaemonProcess(folder, "--profile=neural") as daemon,
    ):
        roster = Path(folder) / "people.csv"
        with roster.open("w", newline="") as file:
            rows = [(name, path.absolute()) for name, path in photos]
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
    sets = {"LFW, 250×250": [(path.parent.name, path) for path in lfw_photos(PHOTOS)]}
    if folder := os.environ.get("DOORWARD_MUCT"):
        paths = sorted(Path(folder).glob("i????[ad]*.jpg"))[:PHOTOS]
        sets["MUCT, 480×640"] = [(path.name[:4], path) for path in paths]
    for name, photos in sets.items():
        work = f"{len(photos):,} photos of {name}"
        compare(work, doorward_import(photos), "a plain loop", plain_loop(photos))


if __name__ == "__main__":
    main()
