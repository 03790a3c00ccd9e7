import queue
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone
from itertools import islice

import pytest

from doorward.client import Client, Refused, Unreachable
from doorward.errors import DoorwardError
from doorward.v1 import MAX_MESSAGE_BYTES, common_pb2, events_pb2
from tests.support.daemon import START_SECONDS, DaemonProcess
from tests.support.doorstep import doorstep_clip
from tests.support.http import http_server
from tests.support.people import photo


@pytest.fixture
def daemon(tmp_path):
    folder = tmp_path / "a %41 #?é"  # The socket's path travels in a URI.
    folder.mkdir()
    with DaemonProcess(folder) as daemon:
        yield daemon


def erase_someone(daemon):
    """Puts an event in the log, and returns the id that it carries."""
    subject_id = daemon.client.enroll("Subject 1", [photo(1)]).subject.id
    daemon.client.forget(subject_id)
    return subject_id


def test_watch_and_calls_ride_out_a_restart_but_not_a_new_log(daemon):
    connections, events = queue.Queue(), queue.Queue()
    with ThreadPoolExecutor() as pool, Client(daemon.state, patience=START_SECONDS) as client:
        stream = client.watch(kinds=[events_pb2.EVENT_KIND_ERASURE], on_connection=connections.put)
        watching = pool.submit(lambda: [events.put(event.erasure.subject_id) for event in stream])
        assert connections.get(timeout=20)
        erased = [erase_someone(daemon)]
        assert events.get(timeout=20) == erased[0]

        daemon.kill()
        assert not connections.get(timeout=20)
        enrolling = pool.submit(client.enroll, "Subject 2", [photo(2)])
        daemon.start()
        assert enrolling.result().created
        erased += [erase_someone(daemon), erase_someone(daemon)]
        assert [events.get(timeout=20), events.get(timeout=20)] == erased[1:]

        daemon.stop()
        shutil.rmtree(daemon.state)
        daemon.start()
        assert watching.exception(20).refusal.reason == common_pb2.REFUSAL_REASON_CURSOR_LOST
        assert events.empty()


def test_the_list_is_paged_changed_and_refused(daemon, monkeypatch):
    monkeypatch.setattr("doorward.client.calls._PAGE_SIZE", 1)
    client = daemon.client
    first = client.enroll("Subject 1", [photo(1), photo(1, 1)]).subject
    second = client.enroll(first.id, [photo(2)]).subject
    assert {subject.id for subject in client.subjects()} == {first.id, second.id}
    assert client.subject(first.id).id == client.subject("SUBJECT 1").id == first.id
    first.category = "staff"
    assert client.update(first, "category").category == "staff"
    until = datetime(2041, 6, 25, 12, tzinfo=timezone(timedelta(hours=2)))
    renewed = client.renew(first.id, second.id, expires=until)
    assert [subject.expire_time.ToDatetime(UTC) for subject in renewed] == [until, until]
    assert len(client.delete_photo(first.id, first.photos[0].id).photos) == 1
    with pytest.raises(Refused) as refused:
        client.enroll("Subject 1", [photo(1), b"?"])
    assert refused.value.refusal.photo_index == 1
    with pytest.raises(DoorwardError, match="at most 64 MB"):
        client.identify(bytes(MAX_MESSAGE_BYTES))


def test_a_time_with_no_zone_is_local_and_matches_are_paged(tmp_path, monkeypatch):
    monkeypatch.setattr("doorward.client.calls._PAGE_SIZE", 1)
    camera = f"--camera=door={doorstep_clip(tmp_path / 'door.mp4')}"
    with DaemonProcess(tmp_path, "--profile=classic", camera) as daemon:
        noon = datetime.fromisoformat("2041-06-25 12:00")
        with monkeypatch.context() as abroad:
            abroad.setenv("TZ", "JST-9")
            time.tzset()
            subject = daemon.client.enroll("Subject 1", [photo(1)], expires=noon).subject
        time.tzset()
        assert subject.expire_time.ToDatetime(UTC).hour == 3
        first = [event.id for event in islice(daemon.client.watch(0), 3)]
        assert [event.id for event in daemon.client.matches()][-3:] == first[::-1]


def test_closing_ends_a_watch_and_patience_runs_out(daemon):
    with Client(daemon.state) as client:
        closer = threading.Thread(target=client.close)
        assert list(client.watch(on_connection=lambda _: closer.start())) == []
    with Client(daemon.state, patience=0.2) as client:
        client.status()
        daemon.kill()
        with pytest.raises(Unreachable):
            client.cameras()
        with pytest.raises(Unreachable):
            list(client.watch(follow=False))


def test_a_saved_cursor_resumes_in_another_client(daemon):
    erasures = {"kinds": [events_pb2.EVENT_KIND_ERASURE], "follow": False}
    watch = daemon.client.watch(**erasures)
    assert watch.sequence is None
    erase_someone(daemon)
    assert list(watch) == []
    missed = [erase_someone(daemon), erase_someone(daemon)]
    with Client(str(daemon.state)) as client:
        resumed = client.watch(watch.sequence, log_id=watch.log_id, **erasures)
        assert [event.erasure.subject_id for event in resumed] == missed
        one = client.watch(0, subject_ids=missed[:1], **erasures)
        assert [event.erasure.subject_id for event in one] == missed[:1]
    assert list(client.watch()) == []


def test_a_port_that_never_speaks_grpc_is_reported_and_not_waited_for():
    """As with TLS at only one end."""
    with (
        http_server(lambda request: request.begin(404)) as url,
        ThreadPoolExecutor() as pool,
        Client(address=url.removeprefix("http://"), token="dw_", patience=START_SECONDS) as client,
    ):
        for attempt in (client.cameras, client.watch().__next__):
            assert "--tls-ca" in str(pool.submit(attempt).exception(20))
