"""SIGKILL at random moments, while the list changes and matches stream.

After each, the restarted daemon must hold every acknowledged change and every streamed match, and
the change that was cut short must be all there or not at all. Each daemon runs the real `serve`,
forked from a process that has loaded the libraries, which is most of what a start costs.
"""

import argparse
import multiprocessing
import os
import tempfile
from pathlib import Path

from doorward.cli.main import main as doorward
from doorward.client import Client
from tests.support.daemon import DOORWARD, DaemonProcess
from tests.support.kills import Ordeal, options

FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["benchmarks.preloaded"])


def serve(arguments, log):
    with log.open("a") as file:
        os.dup2(file.fileno(), 2)
    doorward(arguments)


class ForkedDaemon(DaemonProcess):
    def start(self):
        arguments = [*map(str, self.command[len(DOORWARD) :])]
        self.process = FORKS.Process(target=serve, args=(arguments, self._log))
        self.process.start()
        with Client(self.state) as probe:
            assert probe.status(wait=60).healthy, self.log

    def kill(self):
        self.process.kill()
        self.process.join()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        ForkedDaemon(folder, *options(Path(folder))) as daemon,
    ):
        ordeal = Ordeal(daemon, arguments.seed)
        for _ in range(arguments.kills):
            ordeal.kill_and_restart()
    print(f"{arguments.kills} kills: nothing lost, and nothing half there")
    for what, count in sorted(ordeal.tally.items()):
        print(f"  {what}: {count:,}")


if __name__ == "__main__":
    main()
