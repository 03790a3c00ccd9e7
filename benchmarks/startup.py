"""From starting the daemon to its first answer, and the client commands from start to exit.

The list is synthetic, and the kernels are cached by a first start that is not timed.
Each figure is the median of five runs, in wall time.
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable

from benchmarks.serving import fill_list
from tests.support.daemon import DOORWARD, DaemonProcess

RUNS = 5


def wall_time(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def report(name: str, seconds: list[float], target: float) -> None:
    print(f"{name:<20} {statistics.median(seconds):5.2f} s   (target: {target} s)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--subjects", type=int, default=10_000)
    subjects = parser.parse_args().subjects
    with tempfile.TemporaryDirectory() as folder:
        daemon = DaemonProcess(folder, "--profile=neural")
        fill_list(daemon.state, subjects)
        print(f"A list of {subjects:,} synthetic subjects")
        with daemon:
            starts = []
            for _ in range(RUNS):
                daemon.stop()
                starts.append(wall_time(daemon.start))
            report("start to ready", starts, 3)
            state = f"--state={daemon.state}"
            for arguments in (["list", state], ["status", state], ["--help"]):

                def run(arguments: list[str] = arguments) -> None:
                    subprocess.run([*DOORWARD, *arguments], check=True, capture_output=True)

                report(f"doorward {arguments[0]}", [wall_time(run) for _ in range(RUNS)], 0.4)


if __name__ == "__main__":
    main()
