"""CameraService."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

from doorward.errors import DoorwardError
from doorward.media.address import CameraAddress
from doorward.media.connection import CameraDown
from doorward.service.camera import Camera
from doorward.service.camera_settings import SOURCE_FIELDS, VIEW_FIELDS
from doorward.service.cameras import Cameras
from doorward.service.config import CameraConfig
from doorward.service.plain_words import ADVICE
from doorward.service.rpc.caller import origin
from doorward.service.rpc.cluster import camera_reports, state_message
from doorward.service.rpc.messages import (
    Context,
    box_message,
    masked_fields,
    reduced_jpeg,
    timestamp,
)
from doorward.store.audit import Origin
from doorward.store.coverage import KEPT
from doorward.store.records import Verdict
from doorward.store.refusals import InvalidField, LimitReached
from doorward.v1 import cameras_pb2 as pb
from doorward.v1.cameras_pb2_grpc import CameraServiceServicer
from doorward.watchlist.watchlist import WatchList

if TYPE_CHECKING:
    from doorward.service.cluster.node import Node
    from doorward.service.cluster.pool import Pool

MAX_PREVIEWS = 100
MOST_GAPS = 500
PREVIEW_SECONDS = 0.2
USUAL_SIDE, LONGEST_SIDE = 640, 1920

_EDITABLE = (*SOURCE_FIELDS, *VIEW_FIELDS)
_UNPLACED = pb.Camera(state=pb.CAMERA_STATE_CONNECTING, reason="No node has taken it yet.")


class CameraService(CameraServiceServicer):
    def __init__(self, cameras: Cameras, node: "Node | None", watchlist: WatchList) -> None:
        self._node = node
        self._cameras = cameras
        self._list = watchlist
        self._previews = 0
        self._tests = asyncio.Semaphore(2)  # Each holds a thread while a camera keeps it waiting.

    async def ListCameras(
        self, request: pb.ListCamerasRequest, context: Context
    ) -> pb.ListCamerasResponse:
        return pb.ListCamerasResponse(cameras=await asyncio.to_thread(self._listed))

    async def CreateCamera(
        self, request: pb.CreateCameraRequest, context: Context
    ) -> pb.CreateCameraResponse:
        camera = await asyncio.to_thread(self._create, request.camera, origin(request.request_id))
        return pb.CreateCameraResponse(camera=camera)

    async def UpdateCamera(
        self, request: pb.UpdateCameraRequest, context: Context
    ) -> pb.UpdateCameraResponse:
        changes = _values(request.camera, request.update_mask.paths)
        name, asker = request.camera.name, origin(request.request_id)
        await asyncio.to_thread(self._keeper(name).update, name, changes, asker)
        return pb.UpdateCameraResponse(camera=await asyncio.to_thread(self._named, name))

    async def DeleteCamera(
        self, request: pb.DeleteCameraRequest, context: Context
    ) -> pb.DeleteCameraResponse:
        remove = self._keeper(request.name).remove
        await asyncio.to_thread(remove, request.name, origin(request.request_id))
        return pb.DeleteCameraResponse()

    async def TestCamera(
        self, request: pb.TestCameraRequest, context: Context
    ) -> pb.TestCameraResponse:
        async with self._tests:
            return await asyncio.to_thread(self._test, request.camera)

    async def PreviewCamera(
        self, request: pb.PreviewCameraRequest, context: Context
    ) -> AsyncIterator[pb.PreviewCameraResponse]:
        if request.max_side < 0:
            raise InvalidField("max_side is negative: leave it unset for the usual size.")
        if self._previews >= MAX_PREVIEWS:
            raise LimitReached(f"There are already {MAX_PREVIEWS} previews: close one first.")
        side = min(request.max_side or USUAL_SIDE, LONGEST_SIDE)
        self._previews += 1
        try:
            while True:
                view = await asyncio.to_thread(self._view, self._watched(request.name), side)
                yield view
                await asyncio.sleep(PREVIEW_SECONDS if view.image else 1)
        finally:
            self._previews -= 1

    async def ListGaps(self, request: pb.ListGapsRequest, context: Context) -> pb.ListGapsResponse:
        end = self._list.clock.now()
        start = end - min(timedelta(hours=request.hours or 24), KEPT)
        cameras = await asyncio.to_thread(
            lambda: [self._gaps(camera.name, start) for camera in self._cameras]
        )
        return pb.ListGapsResponse(
            start_time=timestamp(start), end_time=timestamp(end), cameras=cameras
        )

    def messages(self) -> list[pb.Camera]:
        """The cameras that this machine watches. It reads the disk."""
        return [*map(self._message, self._cameras)]

    def _listed(self) -> list[pb.Camera]:
        return [*self.messages(), *self._elsewhere().values()]

    def _elsewhere(self) -> dict[str, pb.Camera]:
        """The pooled cameras that this machine does not watch, by name."""
        if not self._node:
            return {}
        peers = (peer for peer in self._node.peers if peer.up)
        reports = {
            each.name: each for peer in peers for each in camera_reports(peer) if each.pooled
        }
        here, cameras = {camera.name for camera in self._cameras}, {}
        for name, config in self._node.pool.configs.items():
            if name not in here:
                cameras[name] = self._settings(config, pooled=True)
                cameras[name].MergeFrom(reports.get(name, _UNPLACED))
        return cameras

    def _keeper(self, name: str) -> "Cameras | Pool":
        own = any(camera.name == name and not camera.pooled for camera in self._cameras)
        return self._node.pool if self._node and not own else self._cameras

    def _named(self, name: str) -> pb.Camera:
        if self._node:  # So that a change to a pooled camera is in force by the time of the answer.
            self._node.share_out()
        return self._elsewhere().get(name) or self._message(self._cameras.get(name))

    def _watched(self, name: str) -> Camera:
        here = any(camera.name == name for camera in self._cameras)
        if not here and (camera := self._elsewhere().get(name)):
            raise DoorwardError(
                f'The node "{camera.node}" watches this camera: open its console to see the video.'
                if camera.node
                else camera.reason
            )
        return self._cameras.get(name)

    def _create(self, camera: pb.Camera, asker: Origin) -> pb.Camera:
        name = camera.name.strip()
        if not camera.pooled:
            if self._node:
                self._node.pool.refuse_twin(name)
            self._cameras.add(name, _values(camera), asker)
        elif self._node:
            self._node.pool.add(name, _values(camera), asker)
        else:
            raise InvalidField("Only a cluster has pooled cameras: leave `pooled` unset.")
        return self._named(name)

    def _gaps(self, camera: str, since: datetime) -> pb.CameraGaps:
        first, gaps = self._list.store.coverage.gaps(camera, since)
        return pb.CameraGaps(
            camera=camera,
            first_time=timestamp(first) if first else None,
            gaps=[
                pb.Gap(
                    cause=gap.state, start_time=timestamp(gap.start), end_time=timestamp(gap.end)
                )
                for gap in gaps[-MOST_GAPS:]
            ],
            unwatched_seconds=sum((gap.end - gap.start).total_seconds() for gap in gaps),
        )

    def _test(self, camera: pb.Camera) -> pb.TestCameraResponse:
        try:
            pooled = self._node.pool.configs.get(camera.name) if self._node else None
            frame = self._cameras.test(camera.name, _values(camera), pooled)
        except CameraDown as error:
            return pb.TestCameraResponse(reason=str(error))
        _, _, width, height = frame.bounds
        image = reduced_jpeg(frame, USUAL_SIDE)
        return pb.TestCameraResponse(image=image, width=width, height=height)

    def _view(self, camera: Camera, side: int) -> pb.PreviewCameraResponse:
        worker = camera.worker
        view = pb.PreviewCameraResponse(
            state=state_message(worker.status.state), reason=worker.status.reason
        )
        frame, faces = worker.latest_frame, worker.analyser.faces
        if frame is None:
            return view
        view.image = reduced_jpeg(frame, side)
        _, _, view.width, view.height = frame.bounds
        for face in faces:
            shown = view.faces.add(box=box_message(face.box))
            if subject := self._list.matchable(face.subject):
                shown.subject_id, shown.subject_name = subject.id, subject.name
            if face.flaw:
                shown.flaw, shown.advice = face.flaw, ADVICE[face.flaw]
        return view

    def _settings(self, config: CameraConfig, *, pooled: bool) -> pb.Camera:
        settings = self._cameras.analysis_settings(config)
        fixed = self._cameras.fixed_fields(config.name)
        return pb.Camera(
            name=config.name,
            url=str(CameraAddress(config.url)),
            transport=config.transport,
            ca_pem=config.ca_pem,
            rotate=config.rotate,
            false_alert_rate=settings.false_alert_rate,
            min_face=settings.min_face,
            zone=[pb.Point(x=x, y=y) for x, y in settings.zone],
            configured=bool(fixed),
            fixed_fields=fixed,
            pooled=pooled,
        )

    def _message(self, camera: Camera) -> pb.Camera:
        status, tally, visits = camera.worker.status, camera.tally, max(camera.tally.visits, 1)
        verdicts = self._list.store.events.verdicts_at(camera.name)
        message = self._settings(camera.config, pooled=camera.pooled)
        activity = pb.Camera(
            url=str(camera.address),
            node=self._list.store.events.node,
            state=state_message(status.state),
            reason=status.reason,
            width=status.width,
            height=status.height,
            frames_analysed=tally.frames_analysed,
            frames_dropped=tally.frames_dropped,
            visits=tally.visits,
            matches=tally.matches,
            unusable_share=tally.unusable_visits / visits,
            flaws=[
                pb.FlawShare(flaw=flaw, visits=count, share=count / visits, advice=ADVICE[flaw])
                for flaw, count in tally.flaws.most_common()
                if count
            ],
            matches_reviewed=verdicts.total(),
            rejected_share=verdicts[Verdict.REJECTED] / max(verdicts.total(), 1),
        )
        message.MergeFrom(activity)
        return message


def _values(camera: pb.Camera, mask: Iterable[str] = ()) -> dict[str, Any]:
    values = {field: getattr(camera, field) for field in masked_fields(camera, mask, _EDITABLE)}
    if "zone" in values:
        values["zone"] = [(corner.x, corner.y) for corner in camera.zone]
    return values
