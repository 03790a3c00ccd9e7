from tests.support.daemon import DaemonProcess
from tests.support.kills import Ordeal, options


def test_a_kill_loses_nothing_acknowledged_and_leaves_nothing_half_done(tmp_path):
    with DaemonProcess(tmp_path, *options(tmp_path)) as daemon:
        ordeal = Ordeal(daemon, seed=0)
        for _ in range(4):
            ordeal.kill_and_restart()
    assert ordeal.tally["changes acknowledged"] > 0
