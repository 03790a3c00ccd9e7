"""Between the daemon's own values and the API's messages."""

from datetime import UTC, datetime
from typing import Any, TypeAlias

import grpc
from google.protobuf.timestamp_pb2 import Timestamp

from doorward.media.box import Box
from doorward.service.cameras import Camera
from doorward.store.database import to_micros
from doorward.store.records import Erasure, Event, HealthChange, Match, Review, Subject, Verdict
from doorward.store.refusals import InvalidField
from doorward.v1 import cameras_pb2, common_pb2, events_pb2, watchlist_pb2
from doorward.watchlist.terms import Standing

Context: TypeAlias = "grpc.aio.ServicerContext[Any, Any]"

DEFAULT_PAGE = 100
LARGEST_PAGE = 1000

VERDICTS = {
    Verdict.UNREVIEWED: events_pb2.VERDICT_UNREVIEWED,
    Verdict.CONFIRMED: events_pb2.VERDICT_CONFIRMED,
    Verdict.REJECTED: events_pb2.VERDICT_REJECTED,
}
KINDS = {
    Match: events_pb2.EVENT_KIND_MATCH,
    Review: events_pb2.EVENT_KIND_REVIEW,
    Erasure: events_pb2.EVENT_KIND_ERASURE,
    HealthChange: events_pb2.EVENT_KIND_HEALTH,
}
_STATES = {
    Standing.ACTIVE: watchlist_pb2.SUBJECT_STATE_ACTIVE,
    Standing.EXPIRING: watchlist_pb2.SUBJECT_STATE_EXPIRING,
    Standing.OVERDUE: watchlist_pb2.SUBJECT_STATE_OVERDUE,
    Standing.EXPIRED: watchlist_pb2.SUBJECT_STATE_EXPIRED,
}


def page_size(asked: int, largest: int = LARGEST_PAGE) -> int:
    if asked < 0:
        raise InvalidField("page_size is negative: leave it unset for the usual size.")
    return min(asked or DEFAULT_PAGE, largest)


def bad_page_token() -> InvalidField:
    return InvalidField("That page_token is not one of this call's: start again with none.")


def read_time(message: Any, field: str) -> datetime | None:
    """The timestamp in `field`, or None if it is unset."""
    if not message.HasField(field):
        return None
    try:
        time: datetime = getattr(message, field).ToDatetime(UTC)
    except (ValueError, OverflowError):
        raise InvalidField(f"{field} is not a time between the years 1 and 9999.") from None
    return time


def read_box(upload: watchlist_pb2.PhotoUpload) -> Box | None:
    if not upload.HasField("box"):
        return None
    if min(upload.box.width, upload.box.height) <= 0:
        raise InvalidField("The box has no area: give it as X,Y,WIDTH,HEIGHT in pixels.")
    return Box(upload.box.x, upload.box.y, upload.box.width, upload.box.height)


def timestamp(time: datetime) -> Timestamp:
    seconds, micros = divmod(to_micros(time), 1_000_000)  # Far quicker than FromDatetime.
    return Timestamp(seconds=seconds, nanos=micros * 1000)


def box_message(box: Box) -> common_pb2.Box:
    return common_pb2.Box(x=box.x, y=box.y, width=box.width, height=box.height)


def subject_message(subject: Subject, standing: Standing) -> watchlist_pb2.Subject:
    return watchlist_pb2.Subject(
        id=subject.id,
        name=subject.name,
        category=subject.category,
        reason=subject.reason,
        author=subject.author,
        create_time=timestamp(subject.created),
        update_time=timestamp(subject.updated),
        expire_time=timestamp(subject.expires),
        state=_STATES[standing],
        photos=[
            watchlist_pb2.Photo(id=photo.id, create_time=timestamp(photo.created))
            for photo in subject.photos
        ],
    )


def camera_message(camera: Camera) -> cameras_pb2.Camera:
    status = camera.worker.status
    return cameras_pb2.Camera(
        name=camera.name,
        url=str(camera.address),
        state=cameras_pb2.CameraState.Value(f"CAMERA_STATE_{status.state.name}"),
        reason=status.reason,
        width=status.width,
        height=status.height,
        false_alert_rate=camera.settings.false_alert_rate,
        frames_analysed=camera.tally.frames_analysed,
        frames_dropped=camera.tally.frames_dropped,
        visits=camera.tally.visits,
        matches=camera.tally.matches,
    )


def event_message(event: Event) -> events_pb2.Event:
    message = events_pb2.Event(
        id=event.id, sequence=event.sequence, time=timestamp(event.time), node=event.node
    )
    match event.detail:
        case Match(score, box, frame_time, first_view_time):
            match_ = events_pb2.Match(
                camera=event.camera,
                subject_id=event.subject_id,
                subject_name=event.subject_name,
                category=event.category,
                score=score,
                box=box_message(box),
                crop=event.crop or b"",
                verdict=VERDICTS[event.verdict or Verdict.UNREVIEWED],
                frame_time=timestamp(frame_time),
                first_view_time=timestamp(first_view_time),
            )
            message.match.CopyFrom(match_)
        case Review(match_id, verdict, note, author):
            review = events_pb2.Review(
                match_id=match_id,
                subject_id=event.subject_id,
                camera=event.camera,
                verdict=VERDICTS[verdict],
                note=note,
                author=author,
            )
            message.review.CopyFrom(review)
        case Erasure(author):
            message.erasure.CopyFrom(events_pb2.Erasure(subject_id=event.subject_id, author=author))
        case HealthChange(state, reason):
            health = events_pb2.HealthChange(camera=event.camera, state=state, reason=reason)
            message.health.CopyFrom(health)
    return message
