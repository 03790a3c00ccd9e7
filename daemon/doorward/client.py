"""A client of the daemon's gRPC API.

    with Client() as client:
        client.enroll("Subject 1", [Path("photo.jpg").read_bytes()], reason="Barred in May")
        for event in client.watch():
            print(event.match.subject_name, event.match.camera)

Results are the messages of `doorward.v1`. One client may serve many threads.
"""

import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path
from typing import Literal, Self, TypeVar, cast

import grpc
from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.message import Message

from doorward.clock import Clock
from doorward.errors import DoorwardError
from doorward.locations import find_socket
from doorward.v1 import (
    MAX_MESSAGE_BYTES,
    REFUSAL_KEY,
    access_pb2,
    admin_pb2,
    cameras_pb2,
    common_pb2,
    events_pb2,
    watchlist_pb2,
)
from doorward.v1.admin_pb2_grpc import AdminServiceStub
from doorward.v1.cameras_pb2_grpc import CameraServiceStub
from doorward.v1.channel import Tls, answers, bearer, open_channel, remote_address
from doorward.v1.events_pb2_grpc import EventServiceStub
from doorward.v1.watchlist_pb2_grpc import WatchListServiceStub

_CALL_SECONDS = 120  # A hundred large photos on a busy machine.
_PAUSE_SECONDS = 0.1
_PAGE_SIZE = 1000
# How a daemon that is killed, stopping or not yet started looks to a caller.
_GONE = (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)

RoleName = Literal["viewer", "operator", "admin"]
Request = TypeVar("Request", bound=Message)
Response = TypeVar("Response")
Piece = TypeVar(
    "Piece",
    admin_pb2.ExportAuditResponse,
    admin_pb2.ExportSubjectResponse,
    admin_pb2.CreateBackupResponse,
)


class Unreachable(DoorwardError):
    """No daemon answers."""


class Refused(DoorwardError):
    """The daemon would not do it. `refusal` has the cause for programs, and any faces' boxes."""

    def __init__(self, refusal: common_pb2.Refusal) -> None:
        super().__init__(refusal.message)
        self.refusal = refusal


class Client:
    """Calls the daemon that runs on `state`, or else the service, or else the user's own.

    With `address`, as HOST:PORT, it calls over TCP, which needs a `token`. It uses TLS if `tls` is
    given, and always beyond loopback.

    If the daemon goes away, a call is retried for `patience` seconds. That is safe, since each
    change carries a request id. A daemon that was never there is reported at once.
    """

    def __init__(
        self,
        state: Path | None = None,
        *,
        address: str | None = None,
        token: str | None = None,
        tls: Tls | None = None,
        patience: float = 15,
        clock: Clock | None = None,
    ) -> None:
        self._route = find_socket(state) if address is None else remote_address(address)
        self._metadata = () if token is None else (("authorization", bearer(token)),)
        self._patience = patience
        self._clock = clock or Clock()
        self._found = False
        self._closed = threading.Event()
        self._channel = open_channel(self._route, tls)
        self._admin = AdminServiceStub(self._channel)
        self._cameras = CameraServiceStub(self._channel)
        self._events = EventServiceStub(self._channel)
        self._list = WatchListServiceStub(self._channel)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Also ends any `watch`, on whichever thread it runs."""
        self._closed.set()
        self._channel.close()

    def status(self, wait: float = 0) -> admin_pb2.GetStatusResponse:
        """Waits up to `wait` seconds for a daemon that is up and healthy."""
        deadline = self._clock.monotonic() + wait
        while True:
            last_try = self._clock.monotonic() >= deadline
            try:
                request = admin_pb2.GetStatusRequest()
                status = self._call(self._admin.GetStatus, request, patience=0, timeout=10)
                if status.healthy or last_try:
                    return status
            except Unreachable:
                if last_try or self._closed.is_set():
                    raise
            self._closed.wait(_PAUSE_SECONDS)

    def cameras(self) -> Sequence[cameras_pb2.Camera]:
        return self._call(self._cameras.ListCameras, cameras_pb2.ListCamerasRequest()).cameras

    def enroll(
        self,
        name: str,
        photos: Iterable[bytes | watchlist_pb2.PhotoUpload],
        *,
        category: str = "",
        reason: str = "",
        expires: datetime | None = None,
        force: bool = False,
    ) -> watchlist_pb2.CreateSubjectResponse:
        """List a person, or give a listed name more photos. One refused photo refuses them all."""
        subject = watchlist_pb2.Subject(name=name, category=category, reason=reason)
        if expires:
            subject.expire_time.FromDatetime(expires.astimezone())
        request = watchlist_pb2.CreateSubjectRequest(
            subject=subject,
            photos=[
                watchlist_pb2.PhotoUpload(image=photo) if isinstance(photo, bytes) else photo
                for photo in photos
            ],
            allow_existing=True,
            force=force,
            request_id=_request_id(),
        )
        return self._call(self._list.CreateSubject, request)

    def subject(self, name_or_id: str, *, images: bool = False) -> watchlist_pb2.Subject:
        """An id comes first, so that no name can stand in for another subject."""
        request = watchlist_pb2.GetSubjectRequest(id=name_or_id, include_images=images)
        try:
            return self._call(self._list.GetSubject, request).subject
        except Refused:
            request.name = name_or_id
            return self._call(self._list.GetSubject, request).subject

    def subjects(self, *, query: str = "", category: str = "") -> Iterator[watchlist_pb2.Subject]:
        """In order of name."""
        request = watchlist_pb2.ListSubjectsRequest(
            page_size=_PAGE_SIZE, query=query, category=category
        )
        page = self._call(self._list.ListSubjects, request)
        with ThreadPoolExecutor(
            1
        ) as ahead:  # The daemon makes a page while the last is being used.
            while page.next_page_token:
                request.page_token = page.next_page_token
                following = ahead.submit(self._call, self._list.ListSubjects, request)
                yield from page.subjects
                page = following.result()
        yield from page.subjects

    def update(self, subject: watchlist_pb2.Subject, *fields: str) -> watchlist_pb2.Subject:
        """Store these `fields` of `subject`. An unset `expire_time` among them renews the term."""
        request = watchlist_pb2.UpdateSubjectRequest(
            subject=subject, update_mask=FieldMask(paths=fields), request_id=_request_id()
        )
        return self._call(self._list.UpdateSubject, request).subject

    def delete_photo(self, subject_id: str, photo_id: str) -> watchlist_pb2.Subject:
        request = watchlist_pb2.DeletePhotoRequest(
            subject_id=subject_id, photo_id=photo_id, request_id=_request_id()
        )
        return self._call(self._list.DeletePhoto, request).subject

    def forget(self, subject_id: str) -> None:
        """Erase a subject for good."""
        request = watchlist_pb2.DeleteSubjectRequest(id=subject_id, request_id=_request_id())
        self._call(self._list.DeleteSubject, request)

    def identify(self, photo: bytes) -> Sequence[watchlist_pb2.IdentifiedFace]:
        request = watchlist_pb2.IdentifyPhotoRequest(image=photo)
        return self._call(self._list.IdentifyPhoto, request).faces

    def matches(self, *, subject_id: str = "", camera: str = "") -> Iterator[events_pb2.Event]:
        """Newest first."""
        request = events_pb2.ListMatchesRequest(subject_id=subject_id, camera=camera)
        while True:
            page = self._call(self._events.ListMatches, request)
            yield from page.events
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def review(self, match_id: str, *, confirmed: bool, note: str = "") -> events_pb2.Event:
        verdict = events_pb2.VERDICT_CONFIRMED if confirmed else events_pb2.VERDICT_REJECTED
        request = events_pb2.ReviewMatchRequest(
            match_id=match_id, verdict=verdict, note=note, request_id=_request_id()
        )
        return self._call(self._events.ReviewMatch, request).event

    def take(self, match_id: str) -> events_pb2.Event:
        """Say that the caller is dealing with an alert. `taken_by` tells who was first."""
        request = events_pb2.TakeAlertRequest(match_id=match_id)
        return self._call(self._events.TakeAlert, request).event

    def pause(self, subject_id: str, until: datetime | None, *, note: str = "") -> None:
        """Hold a subject's alerts. With None, end their pause."""
        request = events_pb2.PauseAlertsRequest(
            subject_id=subject_id, note=note, request_id=_request_id()
        )
        if until:
            request.end_time.FromDatetime(until.astimezone())
        self._call(self._events.PauseAlerts, request)

    def test_output(self, name: str) -> str:
        """Send a test message. Returns why it failed, or nothing."""
        request = admin_pb2.TestOutputRequest(name=name)
        return self._call(self._admin.TestOutput, request, patience=0).failure

    def explain(self, subject_id: str) -> bytes:
        """A PNG of what sets the subject apart from others on the list."""
        request = watchlist_pb2.ExplainSubjectRequest(id=subject_id)
        return self._call(self._list.ExplainSubject, request).image

    def export(self, subject_id: str) -> Iterator[bytes]:
        """The pieces of a ZIP file of all that is held on the subject."""
        request = admin_pb2.ExportSubjectRequest(id=subject_id)
        return self._download(self._admin.ExportSubject, request)

    def audit(self, *, subject_id: str = "", as_json: bool = False) -> Iterator[bytes]:
        """The pieces of the audit trail, as CSV or as JSON lines."""
        kind = admin_pb2.AUDIT_FORMAT_JSON_LINES if as_json else admin_pb2.AUDIT_FORMAT_CSV
        request = admin_pb2.ExportAuditRequest(format=kind, subject_id=subject_id)
        return self._download(self._admin.ExportAudit, request)

    def backup(self) -> Iterator[bytes]:
        """The pieces of a file for `doorward restore`."""
        return self._download(self._admin.CreateBackup, admin_pb2.CreateBackupRequest())

    def create_token(
        self, name: str, role: RoleName, expires: datetime | None = None
    ) -> admin_pb2.CreateTokenResponse:
        token = admin_pb2.Token(name=name, role=_role(role))
        if expires:
            token.expire_time.FromDatetime(expires.astimezone())
        request = admin_pb2.CreateTokenRequest(token=token)
        return self._call(self._admin.CreateToken, request, patience=0)

    def tokens(self) -> Sequence[admin_pb2.Token]:
        """The tokens and sessions in force."""
        return self._call(self._admin.ListTokens, admin_pb2.ListTokensRequest()).tokens

    def revoke_token(self, token_id: str) -> None:
        request = admin_pb2.RevokeTokenRequest(id=token_id, request_id=_request_id())
        self._call(self._admin.RevokeToken, request)

    def sign_in_code(
        self, name: str = "", role: RoleName = "admin"
    ) -> admin_pb2.CreateSignInCodeResponse:
        """A one-time code, and the link that takes it to the console."""
        request = admin_pb2.CreateSignInCodeRequest(name=name, role=_role(role))
        return self._call(self._admin.CreateSignInCode, request)

    def watch(
        self,
        after: int | None = None,
        *,
        log_id: str = "",
        follow: bool = True,
        kinds: Iterable[events_pb2.EventKind.ValueType] = (events_pb2.EVENT_KIND_MATCH,),
        cameras: Iterable[str] = (),
        categories: Iterable[str] = (),
        crops: bool = False,
        cluster_wide: bool = False,
        on_connection: Callable[[bool], None] = lambda connected: None,
    ) -> Iterator[events_pb2.Event]:
        """Each event after a sequence, once and in order, however often the daemon restarts.

        `after` is None for now, and 0 for the oldest kept. An empty filter keeps everything.
        `on_connection` hears when the stream starts, breaks and resumes. Where events can no
        longer be had, it raises `Refused` and leaves no silent gap.

        With `cluster_wide` they are every node's, under sequences that hold at any node. While
        this node is cut off, it raises `Refused`, so that the caller can move to another.
        """
        request = events_pb2.WatchEventsRequest(
            after_sequence=after,
            log_id=log_id,
            stop_at_newest=not follow,
            kinds=kinds,
            cameras=cameras,
            categories=categories,
            include_crops=crops,
            scope=events_pb2.EVENT_SCOPE_CLUSTER if cluster_wide else events_pb2.EVENT_SCOPE_NODE,
        )
        self._find_daemon()
        connected, last_heard = False, self._clock.monotonic()
        while not self._closed.is_set():
            stream = self._events.WatchEvents(request, metadata=self._metadata)
            try:
                for message in stream:
                    if not connected:
                        connected = True
                        on_connection(True)
                    item = message.event if message.HasField("event") else message.heartbeat
                    request.after_sequence, request.log_id = item.sequence, message.log_id
                    if isinstance(item, events_pb2.Event):
                        yield item
                    last_heard = self._clock.monotonic()
                if not follow:
                    return
            except grpc.RpcError as error:
                failure = self._failure(error)
                weary = not follow and self._clock.monotonic() - last_heard >= self._patience
                if error.code() not in _GONE or weary or _cut_off(failure):
                    raise failure from None
            finally:
                stream.cancel()
            if connected and not self._closed.is_set():
                connected = False
                on_connection(False)
            self._closed.wait(_PAUSE_SECONDS)

    def _call(
        self,
        method: "grpc.UnaryUnaryMultiCallable[Request, Response]",
        request: Request,
        patience: float | None = None,
        timeout: float = _CALL_SECONDS,
    ) -> Response:
        if request.ByteSize() > MAX_MESSAGE_BYTES:
            raise DoorwardError(
                f"One request holds at most {MAX_MESSAGE_BYTES >> 20} MB: "
                "send fewer photos at a time, or smaller ones."
            )
        self._find_daemon()
        deadline = None
        while True:
            try:
                return method(request, timeout=timeout, metadata=self._metadata)
            except grpc.RpcError as error:
                failure, now = self._failure(error), self._clock.monotonic()
                deadline = deadline or now + (self._patience if patience is None else patience)
                gone = isinstance(failure, Unreachable) and error.code() in _GONE
                if not gone or now >= deadline or self._closed.wait(_PAUSE_SECONDS):
                    raise failure from None

    def _download(
        self, method: "grpc.UnaryStreamMultiCallable[Request, Piece]", request: Request
    ) -> Iterator[bytes]:
        self._find_daemon()
        stream = method(request, metadata=self._metadata)
        try:
            for piece in stream:
                yield piece.data
        except grpc.RpcError as error:
            raise self._failure(error) from None
        finally:
            stream.cancel()

    def _find_daemon(self) -> None:
        if not self._found and not answers(self._route):
            raise self._unreachable()
        self._found = True

    def _failure(self, error: grpc.RpcError) -> DoorwardError:
        metadata = dict(cast(Iterable[tuple[str, bytes]], error.trailing_metadata() or ()))
        if refusal := metadata.get(REFUSAL_KEY):
            return Refused(common_pb2.Refusal.FromString(refusal))
        if error.code() in _GONE:
            return self._unreachable()
        if error.code() is grpc.StatusCode.DEADLINE_EXCEEDED:
            return Unreachable("The daemon took too long to answer: look at its log.")
        return DoorwardError(f"The daemon failed ({error.details()}): look at its log.")

    def _unreachable(self) -> Unreachable:
        advice = (
            "start one with `doorward serve`, or name its folder with --state."
            if isinstance(self._route, Path)
            else "check its --listen, and that --tls-ca, --tls-cert and --tls-key suit its TLS."
        )
        return Unreachable(f"No daemon answers at {self._route}: {advice}")


def _cut_off(failure: DoorwardError) -> bool:
    return (
        isinstance(failure, Refused) and failure.refusal.reason == common_pb2.REFUSAL_REASON_CUT_OFF
    )


def _role(name: RoleName) -> access_pb2.Role.ValueType:
    return access_pb2.Role.Value(f"ROLE_{name.upper()}")


def _request_id() -> str:
    return str(uuid.uuid4())
