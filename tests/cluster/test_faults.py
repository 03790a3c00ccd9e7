"""Three servers and three daemons under load, while each kind of part fails."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count, cycle

import pytest

from doorward.client import Client, Refused, Unreachable
from doorward.v1.events_pb2 import EVENT_SCOPE_ARRIVED, EVENT_SCOPE_CLUSTER
from tests.support.calls import Api, failure
from tests.support.cluster import eventually, history, ids, names, quiet
from tests.support.doorstep import doorstep_clip
from tests.support.nats import Cable
from tests.support.people import photo
from tests.support.state import folder_bytes
from tests.support.webhook import Receiver

SERVERS = 3


class Load:
    """Enrols at each node in turn, and follows the stream from one node after another."""

    def __init__(self, nodes):
        self.nodes, self.enrolled, self.streamed = nodes, [], []
        self._done = threading.Event()
        self._threads = ThreadPoolExecutor()
        self._work = [self._threads.submit(work) for work in (self._enrol, self._follow)]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._done.set()
        for work in self._work:
            work.result()

    def goes_on(self):
        enrolled, streamed = len(self.enrolled), len(self.streamed)
        eventually(lambda: len(self.enrolled) > enrolled + 3 and len(self.streamed) > streamed + 3)

    def check(self):
        """Each node's own log says which matches were made."""
        made = [ids(history(node)) for node in self.nodes]
        expected = {id_ for own in made for id_ in own}
        for node in self.nodes:
            eventually(lambda node=node: set(self.enrolled) <= set(names(node)))
            eventually(lambda node=node: expected <= set(ids(history(node, cluster_wide=True))))
            stream = history(node, cluster_wide=True)
            assert len(set(ids(stream))) == len(stream)
            places = [(event.sequence, event.id) for event in stream]
            assert places[: len(self.streamed)] == self.streamed
        assert all(made)

    def _enrol(self):
        for number, node in zip(count(), cycle(self.nodes)):
            if self._done.wait(0.1):
                return
            with suppress(Refused, Unreachable), Client(node.state, patience=0) as client:
                client.enroll(f"Extra {number}", [photo(2)], force=True)
                self.enrolled.append(f"Extra {number}")

    def _follow(self):
        for node in cycle(self.nodes):
            if self._done.wait(0.1):
                return
            after = self.streamed[-1][0] if self.streamed else 0
            with suppress(Refused, Unreachable), Client(node.state, patience=0) as client:
                for event in client.watch(after, follow=False, cluster_wide=True):
                    self.streamed.append((event.sequence, event.id))


@pytest.fixture
def cable(servers):
    with Cable(servers.ports) as cable:
        yield cable


def test_no_failure_loses_or_repeats_an_enrolment_or_a_match(campus, servers, cable, door):
    nodes = campus.start(
        campus.node("a", door), campus.node("b", door), campus.node("c", door, url=cable.url)
    )
    nodes[0].client.enroll("Subject 1", [photo(1)])
    with Load(nodes) as load:
        load.goes_on()
        nodes[0].kill()
        load.goes_on()
        nodes[0].start()

        leader = servers.leader("DOORWARD_EVENTS")
        servers.kill(leader)
        load.goes_on()
        servers.start(leader)
        load.goes_on()

        cable.pulled = True
        eventually(lambda: not nodes[2].client.status().cluster.connected)
        load.goes_on()
        cable.pulled = False
        eventually(lambda: nodes[2].client.status().cluster.connected)
        load.goes_on()
    load.check()


def test_a_node_that_is_cut_off_carries_on_and_hears_of_erasures_first(
    campus, servers, cable, tmp_path
):
    both = f"--camera=door={doorstep_clip(tmp_path / 'both.mp4', (1, 2))}"
    hook = campus.enter_context(Receiver())
    rules = tmp_path / "rules.toml"
    rules.write_text("[alerts]\nquiet_seconds = 0\n")
    main, far = campus.start(
        campus.node("main"),
        campus.node("far", both, "--webhook", hook.url, "--config", rules, url=cable.url),
    )
    erased = main.client.enroll("Subject <erased>", [photo(1)]).subject
    kept = main.client.enroll("Subject 2", [photo(2)]).subject
    following = Api(far).WatchEvents(scope=EVENT_SCOPE_CLUSTER)
    next(message for message in following if message.event.match.subject_id == kept.id)

    mistaken = next(each for each in history(far) if each.match.subject_id == kept.id)
    eventually(lambda: main.client.review(mistaken.id, confirmed=True))
    Api(main).AddPhotos(subject_id=kept.id, photos=[{"match_id": mistaken.id}], force=True)
    eventually(lambda: len(far.client.subject(kept.id).photos) == 2)

    cable.pulled = True
    assert failure(lambda: following)[0] == "UNAVAILABLE"
    # A cursor from another node is ahead of this one, and not wrong.
    moving = failure(Api(far).WatchEvents, scope=EVENT_SCOPE_CLUSTER, after_sequence=10**6)
    assert moving[0] == "UNAVAILABLE"
    code, reason = failure(Api(far).DeleteSubject, id=kept.id)
    assert (code, "cut off" in reason) == ("UNAVAILABLE", True)
    assert far.run("enroll", "Subject 3", tmp_path / "both.mp4").returncode == 1
    assert "cut off" in far.run("watch", "--cluster-wide").stderr
    main.client.forget(erased.id)
    eventually(lambda: "far" in " ".join(main.client.status().notices))

    far.kill()
    status = far.start()
    assert status.healthy and not status.cluster.connected
    alerts = len(hook.messages("alert"))
    arriving = Api(far).WatchEvents(scope=EVENT_SCOPE_ARRIVED)
    offline = {
        each.id: next(m.event for m in arriving if m.event.match.subject_id == each.id)
        for each in (erased, kept)
    }
    eventually(lambda: len(hook.messages("alert")) > alerts)
    session = Api(far).SignIn(secret=far.client.sign_in_code("Guard").code).session_token
    Api(far, session).TakeAlert(match_id=offline[kept.id].id)
    far.client.review(mistaken.id, confirmed=False)

    cable.pulled = False
    eventually(lambda: main.client.subject(kept.id).photos == kept.photos)
    eventually(lambda: offline[kept.id].id in ids(history(main, cluster_wide=True)))
    eventually(lambda: Api(main).GetMatch(id=offline[kept.id].id).event.match.taken_by == "Guard")
    eventually(lambda: b'"Guard","sign-in"' in b"".join(main.client.audit()))
    assert names(far) == ["Subject 2"]
    eventually(lambda: erased.id not in str(servers.subjects("DOORWARD_EVENTS")))
    assert b"<erased>" not in folder_bytes(tmp_path)


def test_a_new_node_gets_the_list_after_all_servers_have_restarted(campus, servers):
    [first] = campus.start(campus.node("first"))
    gone = first.client.enroll("Subject 1", [photo(1)]).subject
    first.client.enroll("Subject 2", [photo(2)])
    first.client.forget(gone.id)
    for step in (servers.kill, servers.start):
        for number in range(SERVERS):
            step(number)
    eventually(lambda: first.client.create_token("Guard", "viewer"))

    [second] = campus.start(campus.node("second"))
    assert names(second) == ["Subject 2"]
    quiet(first, second)
