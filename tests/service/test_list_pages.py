"""The calls behind the console's pages for the list, and the matchers that need refitting."""

import json
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from doorward.media.photos import decode_photo
from doorward.v1 import watchlist_pb2 as pb
from tests.support.calls import Api, failure
from tests.support.daemon import DaemonProcess
from tests.support.people import nobody, pair, photo
from tests.support.rtsp import wait_for
from tests.support.state import folder_bytes, pieces


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with DaemonProcess(tmp_path_factory.mktemp("pages"), "--metrics=127.0.0.1:0") as daemon:
        yield daemon


@pytest.fixture
def daemon(running):
    for subject in list(running.client.subjects()):
        running.client.forget(subject.id)
    return running


def test_a_check_says_what_enrolment_would_and_keeps_nothing(daemon):
    api = Api(daemon)
    assert "No face" in api.CheckPhoto(photo={"image": nobody()}).refusal.message
    both = api.CheckPhoto(photo={"image": pair()})
    assert [face.chosen for face in both.faces] == [False, False]
    assert (len(both.refusal.boxes), both.width, both.HasField("portrait")) == (2, 640, False)
    right = api.CheckPhoto(photo={"image": pair(), "box": both.faces[1].box})
    assert ([face.chosen for face in right.faces], right.refusal.message) == ([False, True], "")
    assert not any(piece in folder_bytes(daemon.state) for piece in pieces(right.portrait.image))
    assert api.ListAuditEntries(page_size=1).entries[0].action == "check-photo"
    subject = daemon.client.enroll("Subject 2", [right.portrait]).subject
    assert not api.CheckPhoto(photo={"image": photo(2, 1)}, subject_id=subject.id).refusal.message
    unlike = api.CheckPhoto(photo={"image": photo(1)}, subject_id=subject.id)
    assert "does not look like" in unlike.refusal.message


def test_those_who_expire_soon_are_counted_listed_first_and_renewed_together(daemon):
    api, now = Api(daemon), datetime.now(UTC)
    entries = {"a": (90, "Staff"), "b": (5, "staff"), "c": (5, "staff"), "d": (2, "")}
    for name, (days, category) in entries.items():
        ends = now + timedelta(days)
        daemon.client.enroll(name, [photo(1)], category=category, expires=ends, force=True)
    counts = api.CountSubjects()
    assert (counts.total, counts.active, counts.expiring) == (4, 1, 3)
    assert [(each.category, each.subjects) for each in counts.categories] == [("staff", 3)]
    assert any("expire within 30 days: 3" in each for each in daemon.client.status().notices)
    scraped = httpx.get(f"http://{daemon.client.status().metrics_address}", trust_env=False).text
    metrics = {each.name: each.samples for each in text_string_to_metric_families(scraped)}
    [soonest] = metrics["doorward_next_expiry_timestamp_seconds"]
    assert soonest.value == pytest.approx((now + timedelta(2)).timestamp(), abs=1)

    names, token = [], ""
    for _ in entries:
        page = api.ListSubjects(order=pb.SUBJECT_ORDER_EXPIRY, page_size=1, page_token=token)
        names, token = [*names, page.subjects[0].name], page.next_page_token
    assert (names, token) == (["d", "b", "c", "a"], "")

    ids = [each.id for each in api.ListSubjects(states=[pb.SUBJECT_STATE_EXPIRING]).subjects]
    assert failure(api.RenewSubjects, ids=[*ids, "unknown"])[0] == "NOT_FOUND"
    assert api.CountSubjects().expiring == 3
    first, again = (api.RenewSubjects(ids=ids, request_id="renewal") for _ in range(2))
    assert first == again
    assert api.CountSubjects().active == 4


def test_explain_saves_a_picture_and_is_audited(daemon, tmp_path):
    subject = daemon.client.enroll("Subject 1", [photo(1)]).subject
    assert "enrol a second person" in daemon.run("explain", "Subject 1").stderr
    daemon.client.enroll("Subject 2", [photo(2)])
    saved = json.loads(daemon.run("explain", "subject 1", "-o", tmp_path / "x", "--json").stdout)
    assert saved["id"] == subject.id
    assert decode_photo((tmp_path / "x").read_bytes()).bounds.width > 1000
    [entry] = Api(daemon).ListAuditEntries(page_size=1).entries
    assert (entry.action, entry.subject_id) == ("explain", subject.id)
    assert b"\x89PNG" not in folder_bytes(daemon.state)


@pytest.mark.parametrize("matcher", ["one-against-all", "lars-en"])
def test_a_fitted_matcher_follows_the_list_while_a_camera_runs(tmp_path, clip, matcher):
    with DaemonProcess(tmp_path, f"--matcher={matcher}", f"--camera=door={clip}") as daemon:
        client = daemon.client
        first, second = (client.enroll(f"Subject {n}", [photo(n)]).subject.id for n in (1, 2))
        assert [face.subject_id for face in client.identify(pair())] == [first, second]
        wait_for(lambda: "Fitted the models of 2 subjects" in daemon.log, 120)
        assert [face.subject_id for face in client.identify(pair())] == [first, second]
        client.forget(first)
        assert [face.subject_id for face in client.identify(pair())] == ["", second]
        wait_for(lambda: "Fitted the models of 1 subject" in daemon.log, 120)
        assert next(client.watch()).match.subject_id == second
