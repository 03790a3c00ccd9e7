"""The calls, as any gRPC client sees them, against one daemon that watches a clip."""

import json
import stat
import subprocess
import urllib.request

import grpc
import pytest
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

from doorward.client import Refused
from doorward.locations import socket_path
from doorward.v1 import REFUSAL_KEY, common_pb2, events_pb2
from doorward.v1 import watchlist_pb2 as pb
from doorward.v1.events_pb2_grpc import EventServiceStub
from doorward.v1.watchlist_pb2_grpc import WatchListServiceStub
from tests.support.daemon import DaemonProcess
from tests.support.people import nobody, pair, photo
from tests.support.rtsp import wait_for


@pytest.fixture(scope="module")
def running(tmp_path_factory, clip):
    arguments = ["--camera", f"door={clip}", "--metrics", "127.0.0.1:0"]
    with DaemonProcess(tmp_path_factory.mktemp("api"), *arguments) as daemon:
        yield daemon


@pytest.fixture
def daemon(running):
    yield running
    for subject in list(running.client.subjects()):
        running.client.forget(subject.id)


@pytest.fixture
def channel(daemon):
    with grpc.insecure_channel(f"unix:{socket_path(daemon.state)}") as channel:
        yield channel


def creation(name, *images, **fields):
    photos = [pb.PhotoUpload(image=image) for image in images]
    return pb.CreateSubjectRequest(subject=pb.Subject(name=name), photos=photos, **fields)


def failure(call, request):
    with pytest.raises(grpc.RpcError) as caught:
        answer = call(request, timeout=60)
        if isinstance(answer, grpc.Call):  # A stream fails when it is read.
            next(answer)
    refusal = common_pb2.Refusal.FromString(dict(caught.value.trailing_metadata())[REFUSAL_KEY])
    assert refusal.message == caught.value.details()
    return caught.value.code(), refusal


def test_the_socket_is_for_the_group_and_the_state_for_the_user(daemon):
    assert stat.S_IMODE(socket_path(daemon.state).stat().st_mode) == 0o660
    for path in [daemon.state, *daemon.state.glob("doorward.db*")]:
        assert path.stat().st_mode & 0o077 == 0


def test_health_and_reflection_are_standard(daemon, channel, program):
    health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert health.status == health_pb2.HealthCheckResponse.SERVING
    target = f"unix://{socket_path(daemon.state)}"
    call = [program("grpcurl"), "-plaintext", target, "doorward.v1.AdminService/GetStatus"]
    assert json.loads(subprocess.check_output(call))["cameras"][0]["name"] == "door"


def test_refusals_have_canonical_codes_and_lose_nothing(daemon, channel):
    stub = WatchListServiceStub(channel)
    listed = stub.CreateSubject(creation("Subject 1", photo(1))).subject
    far_off = creation("Subject 2", photo(2))
    far_off.subject.expire_time.seconds = 2**62
    elsewhere = creation("Subject 2")
    elsewhere.photos.add(camera="yard")
    unlisted = pb.AddPhotosRequest(subject_id="absent", photos=[pb.PhotoUpload(image=photo(2))])
    mask = pb.UpdateSubjectRequest(subject=listed, update_mask={"paths": ["author"]})
    for call, request, code, reason in [
        (stub.CreateSubject, creation("", photo(2)), "INVALID_ARGUMENT", "INVALID_FIELD"),
        (stub.CreateSubject, far_off, "INVALID_ARGUMENT", "INVALID_FIELD"),
        (stub.CreateSubject, creation("2", b"text"), "INVALID_ARGUMENT", "UNREADABLE_PHOTO"),
        (stub.CreateSubject, creation("2", nobody()), "INVALID_ARGUMENT", "UNUSABLE_PHOTO"),
        (stub.CreateSubject, creation("subject 1", photo(2)), "ALREADY_EXISTS", "NAME_TAKEN"),
        (stub.CreateSubject, creation("2", photo(1, 1)), "ALREADY_EXISTS", "ALREADY_LISTED"),
        (stub.CreateSubject, elsewhere, "NOT_FOUND", "NOT_FOUND"),
        (stub.AddPhotos, unlisted, "NOT_FOUND", "NOT_FOUND"),
        (stub.UpdateSubject, mask, "INVALID_ARGUMENT", "INVALID_FIELD"),
        (stub.GetSubject, pb.GetSubjectRequest(name="2"), "NOT_FOUND", "NOT_FOUND"),
        (stub.DeleteSubject, pb.DeleteSubjectRequest(), "NOT_FOUND", "NOT_FOUND"),
        (
            stub.ListSubjects,
            pb.ListSubjectsRequest(page_token="?"),
            "INVALID_ARGUMENT",
            "INVALID_FIELD",
        ),
    ]:
        status, refusal = failure(call, request)
        found = status.name, common_pb2.RefusalReason.Name(refusal.reason)
        assert found == (code, f"REFUSAL_REASON_{reason}"), refusal.message
    assert list(daemon.client.subjects()) == [listed]


def test_a_refusal_gives_the_boxes_to_choose_from(daemon, channel):
    stub = WatchListServiceStub(channel)
    request = creation("Subject 1", photo(1), pair())
    _, refusal = failure(stub.CreateSubject, request)
    assert (refusal.photo_index, len(refusal.boxes)) == (1, 2)
    request.photos[1].box.CopyFrom(min(refusal.boxes, key=lambda box: box.x))
    assert stub.CreateSubject(request).photos_added == 2


def test_subjects_come_in_pages_that_survive_changes(daemon, channel):
    stub, names = WatchListServiceStub(channel), ["<b>x</b>", "=1+1", "a%b", "B", "Zoë 李"]
    ids = {name: daemon.client.enroll(name, [photo(2)], force=True).subject.id for name in names}
    first = stub.ListSubjects(pb.ListSubjectsRequest(page_size=2))
    daemon.client.forget(ids["=1+1"])
    rest = stub.ListSubjects(pb.ListSubjectsRequest(page_token=first.next_page_token))
    assert [subject.name for subject in [*first.subjects, *rest.subjects]] == names
    assert (first.total_size, rest.next_page_token) == (5, "")
    assert [subject.name for subject in daemon.client.subjects(query="%B")] == ["a%b"]


def test_a_mask_changes_only_what_it_names(daemon):
    client = daemon.client
    subject = client.enroll("Subject 1", [photo(1)], category="staff", reason="Old").subject
    changed = client.update(pb.Subject(id=subject.id, name="Ignored"), "reason")
    assert (changed.name, changed.category, changed.reason) == ("Subject 1", "staff", "")
    assert (changed.expire_time, changed.author) == (subject.expire_time, "local")
    assert client.subject("SUBJECT 1", images=True).photos[0].image.startswith(b"\xff\xd8")


def test_identify_names_the_subject_and_not_the_stranger(daemon):
    daemon.client.enroll("Subject 1", [photo(1, take=1)])
    faces = sorted(daemon.client.identify(pair()), key=lambda face: face.box.x)
    assert [face.subject_name for face in faces] == ["Subject 1", ""]
    assert faces[0].score >= 3 > faces[1].score
    assert not daemon.client.identify(nobody())


def test_a_face_is_enrolled_from_the_live_picture(daemon):
    def enrolled():
        try:
            return daemon.client.enroll("Subject 1", [pb.PhotoUpload(camera="door")])
        except Refused:  # The doorway is empty for a third of the clip.
            return None

    assert wait_for(enrolled).photos_added == 1


@pytest.mark.parametrize(
    "cursor", [{"after_sequence": 2**63}, {"after_sequence": 1, "log_id": "x"}]
)
def test_a_cursor_from_another_log_is_out_of_range(channel, cursor):
    request = events_pb2.WatchEventsRequest(**cursor)
    assert failure(EventServiceStub(channel).WatchEvents, request)[0] is StatusCode.OUT_OF_RANGE


def test_a_match_is_streamed_counted_reviewed_and_erased(daemon, channel, program):
    client, stub = daemon.client, EventServiceStub(channel)
    stream = stub.WatchEvents(events_pb2.WatchEventsRequest(include_crops=True), timeout=60)
    filtered = stub.WatchEvents(
        events_pb2.WatchEventsRequest(kinds=["EVENT_KIND_MATCH"], categories=["staff"]), timeout=60
    )
    start = next(stream).heartbeat.sequence
    subject = client.enroll("Zoë 李", [photo(1, take=1)], category="barred").subject
    event = next(each.event for each in stream if each.event.HasField("match"))
    match = event.match
    assert (match.subject_name, match.category, match.camera) == ("Zoë 李", "barred", "door")
    assert match.crop.startswith(b"\xff\xd8")
    times = [time.ToNanoseconds() for time in (match.first_view_time, match.frame_time, event.time)]
    assert times == sorted(times)
    # A filtered stream moves its reader's cursor past what it leaves out.
    passed = next(
        each for each in filtered if each.event.id or each.heartbeat.sequence >= event.sequence
    )
    assert passed.HasField("heartbeat")

    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    text = opener.open(f"http://{client.status().metrics_address}/metrics").read().decode()
    samples = [each for family in text_string_to_metric_families(text) for each in family.samples]
    counted = {sample.name for sample in samples if sample.value > 0}
    timed = ["call", "enrolment", "frame_to_subscriber"]
    others = ["camera_state", "frames_analysed_total", "visits_total", "matches_total", "subjects"]
    assert counted >= {f"doorward_{name}_seconds_count" for name in timed}
    assert counted >= {f"doorward_{name}" for name in others}
    assert {sample.labels.get("stage") for sample in samples} >= {"decode", "detect", "search"}
    assert all(sample.name.startswith("doorward_") for sample in samples)
    assert not any(word in text + daemon.log for word in ("Zoë", "barred"))
    assert subject.id in daemon.log
    assert subject.id not in text

    assert client.review(event.id, confirmed=False).match.verdict == events_pb2.VERDICT_REJECTED
    request = events_pb2.ListMatchesRequest(verdict="VERDICT_REJECTED", include_crops=True)
    assert [(each.id, each.match.crop) for each in stub.ListMatches(request).events] == [
        (event.id, b"")
    ]

    client.forget(subject.id)
    left = [each for each in client.watch(start, follow=False, kinds=()) if not each.health.state]
    assert [each.erasure.subject_id for each in left] == [subject.id]
    stream.cancel()
    filtered.cancel()
    subprocess.run([program("promtool"), "check", "metrics"], input=text.encode(), check=True)
