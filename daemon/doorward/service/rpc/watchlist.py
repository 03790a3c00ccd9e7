"""WatchListService."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from functools import partial
from typing import TypeVar

from doorward.media.photos import decode_photo
from doorward.pipeline.settings import AnalysisSettings
from doorward.pipeline.stills import PhotoAnalyser
from doorward.service.cameras import Cameras
from doorward.service.metrics import Metrics
from doorward.service.rpc.caller import origin
from doorward.service.rpc.interceptor import refusal
from doorward.service.rpc.messages import (
    Context,
    bad_page_token,
    box_message,
    page_size,
    read_box,
    read_time,
    subject_message,
)
from doorward.store.records import Subject
from doorward.store.refusals import InvalidField, NotFound
from doorward.v1 import watchlist_pb2 as pb
from doorward.v1.watchlist_pb2_grpc import WatchListServiceServicer
from doorward.watchlist.enrolment import Enrolment, Offer, Outcome, Upload
from doorward.watchlist.watchlist import Details, WatchList

T = TypeVar("T")

_EDITABLE = ("name", "category", "reason", "expire_time")
_PAGE_BYTES = 3 * 2**20  # Under the 4 MiB that a client takes unless it is told otherwise.


class WatchListService(WatchListServiceServicer):
    """Changes and photos go to `workers`, so that a queue of them delays no other call."""

    def __init__(
        self,
        watchlist: WatchList,
        cameras: Cameras,
        settings: AnalysisSettings,
        workers: Executor,
        metrics: Metrics,
    ) -> None:
        self._list = watchlist
        self._enrolment = Enrolment(watchlist)
        self._cameras = cameras
        self._settings = settings
        self._workers = workers
        self._metrics = metrics

    async def CreateSubject(
        self, request: pb.CreateSubjectRequest, context: Context
    ) -> pb.CreateSubjectResponse:
        enrol = partial(
            self._enrolment.enrol,
            _details(request.subject, _fields_set(request.subject)),
            allow_existing=request.allow_existing,
        )
        outcome = await self._offer(enrol, request)
        return pb.CreateSubjectResponse(
            subject=self._message(outcome.subject),
            created=outcome.created,
            photos_added=outcome.photos_added,
            refusals=[refusal(error)[1] for error in outcome.refusals],
        )

    async def AddPhotos(
        self, request: pb.AddPhotosRequest, context: Context
    ) -> pb.AddPhotosResponse:
        outcome = await self._offer(
            partial(self._enrolment.add_photos, request.subject_id), request
        )
        return pb.AddPhotosResponse(
            subject=self._message(outcome.subject),
            photos_added=outcome.photos_added,
            refusals=[refusal(error)[1] for error in outcome.refusals],
        )

    async def GetSubject(
        self, request: pb.GetSubjectRequest, context: Context
    ) -> pb.GetSubjectResponse:
        roster = self._list.roster
        subject = roster.named(request.name) if request.HasField("name") else roster.get(request.id)
        if subject is None:
            raise NotFound("There is no subject of that name. `doorward list` shows who is listed.")
        message = self._message(subject)
        if request.include_images:
            images = await asyncio.to_thread(self._list.store.subjects.images, subject.key)
            for photo in message.photos:
                photo.image = images.get(photo.id, b"")
        return pb.GetSubjectResponse(subject=message)

    async def ListSubjects(
        self, request: pb.ListSubjectsRequest, context: Context
    ) -> pb.ListSubjectsResponse:
        return await asyncio.to_thread(self._page, request)

    async def UpdateSubject(
        self, request: pb.UpdateSubjectRequest, context: Context
    ) -> pb.UpdateSubjectResponse:
        fields = request.update_mask.paths or _fields_set(request.subject)
        if not set(fields) <= set(_EDITABLE):
            raise InvalidField(f"update_mask may name only {', '.join(_EDITABLE)}.")
        details, asker = _details(request.subject, fields), origin(request.request_id)
        subject = await self._work(self._list.update, request.subject.id, details, asker)
        return pb.UpdateSubjectResponse(subject=self._message(subject))

    async def DeleteSubject(
        self, request: pb.DeleteSubjectRequest, context: Context
    ) -> pb.DeleteSubjectResponse:
        await self._work(self._list.forget, request.id, origin(request.request_id))
        return pb.DeleteSubjectResponse()

    async def DeletePhoto(
        self, request: pb.DeletePhotoRequest, context: Context
    ) -> pb.DeletePhotoResponse:
        asker = origin(request.request_id)
        subject = await self._work(
            self._list.delete_photo, request.subject_id, request.photo_id, asker
        )
        return pb.DeletePhotoResponse(subject=self._message(subject))

    async def IdentifyPhoto(
        self, request: pb.IdentifyPhotoRequest, context: Context
    ) -> pb.IdentifyPhotoResponse:
        faces = await self._work(self._identify, request.image, origin().author)
        return pb.IdentifyPhotoResponse(faces=faces)

    async def _work(self, function: Callable[..., T], *arguments: object) -> T:
        return await asyncio.wrap_future(self._workers.submit(function, *arguments))

    async def _offer(
        self, take: Callable[..., Outcome], request: pb.CreateSubjectRequest | pb.AddPhotosRequest
    ) -> Outcome:
        began = self._list.clock.monotonic()
        offer = Offer([*map(self._upload, request.photos)], request.force, request.skip_refused)
        outcome = await self._work(take, offer, origin(request.request_id))
        if outcome.photos_added:
            self._metrics.enrolment.observe(self._list.clock.monotonic() - began)
        return outcome

    def _upload(self, photo: pb.PhotoUpload) -> Upload:
        live = photo.HasField("camera")
        return Upload(
            self._cameras.live_frame(photo.camera) if live else photo.image, read_box(photo)
        )

    def _identify(self, image: bytes, author: str) -> list[pb.IdentifiedFace]:
        index = self._list.index
        # A new analyser each time, so that nothing is learnt from the people in the photo.
        analyser = PhotoAnalyser(index.profile, index.gallery, self._settings)
        faces = []
        for sighting in analyser.analyse(decode_photo(image)):
            face = pb.IdentifiedFace(
                box=box_message(sighting.box), score=sighting.score, flaw=sighting.flaw or ""
            )
            if subject := self._list.matchable(sighting.subject):
                face.subject_id, face.subject_name = subject.id, subject.name
            faces.append(face)
        named = [face.subject_id for face in faces if face.subject_id]
        self._list.store.audit.record_check(author, named)
        return faces

    def _page(self, request: pb.ListSubjectsRequest) -> pb.ListSubjectsResponse:
        try:
            after = bytes.fromhex(request.page_token).decode()
        except ValueError:
            raise bad_page_token() from None
        size = page_size(request.page_size)
        subjects, total, more = self._list.roster.page(after, size, request.query, request.category)
        messages, room = [], _PAGE_BYTES
        for subject in subjects:
            messages.append(self._message(subject))
            if (room := room - messages[-1].ByteSize()) < 0:
                break
        more = more or len(messages) < len(subjects)
        token = messages[-1].name.encode().hex() if more else ""
        return pb.ListSubjectsResponse(subjects=messages, next_page_token=token, total_size=total)

    def _message(self, subject: Subject) -> pb.Subject:
        return subject_message(subject, self._list.standing(subject))


def _fields_set(subject: pb.Subject) -> list[str]:
    return [field.name for field, _ in subject.ListFields() if field.name in _EDITABLE]


def _details(subject: pb.Subject, fields: Iterable[str]) -> Details:
    details = Details()
    for field in fields:
        match field:
            case "name":
                details["name"] = subject.name
            case "category":
                details["category"] = subject.category
            case "reason":
                details["reason"] = subject.reason
            case "expire_time":
                details["expires"] = read_time(subject, field)
    return details
