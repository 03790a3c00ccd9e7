"""Real daemons on real NATS servers."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from doorward.client import Refused
from tests.support.daemon import DaemonProcess
from tests.support.rtsp import wait_for

PATIENCE_SECONDS = 60  # Elections and reconnections, on a machine that other tests share.


class Campus(ExitStack):
    """`start` makes nodes, each in its own folder, and leaving the block kills them."""

    def __init__(self, folder, url):
        super().__init__()
        self._folder, self._url = folder, url

    def node(self, name, *arguments, url=None, folder=None):
        """It is not yet started. Later `arguments` beat the usual ones."""
        folder = self._folder / (folder or name)
        folder.mkdir(exist_ok=True)
        joining = "--cluster", url or self._url, "--node", name
        node = DaemonProcess(folder, "--profile=classic", *joining, *arguments)
        self.push(node)
        return node

    @staticmethod
    def start(*nodes):
        with ThreadPoolExecutor() as threads:
            list(threads.map(DaemonProcess.start, nodes))
        return nodes


def eventually(condition):
    """The first true value of `condition()`, which may be refused until then."""

    def attempt():
        try:
            return condition()
        except Refused:
            return None

    return wait_for(attempt, PATIENCE_SECONDS)


def names(node):
    return [subject.name for subject in node.client.subjects()]


def history(node, **options):
    return list(node.client.watch(0, follow=False, **options))


def ids(events):
    return [event.id for event in events]


def quiet(*nodes):
    """Wait until each has published all that it has, and made each change."""

    def settled():
        clusters = [node.client.status().cluster for node in nodes]
        seen = [each for cluster in clusters for each in cluster.nodes]
        return (
            all(cluster.connected for cluster in clusters)
            and len({cluster.last_sequence for cluster in clusters}) == 1
            and not any(each.events_unpublished or each.changes_behind for each in seen if each.up)
        )

    eventually(settled)
