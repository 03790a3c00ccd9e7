"""The daemon's cameras: a worker for each, and what becomes of the things they see."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Self

from doorward.clock import Clock
from doorward.errors import DoorwardError
from doorward.media.address import CameraAddress
from doorward.media.box import Box
from doorward.media.frame import Frame
from doorward.media.photos import encode_jpeg
from doorward.pipeline.analyser import Analyser
from doorward.pipeline.settings import AnalysisSettings
from doorward.pipeline.sighting import Sighting
from doorward.pipeline.worker import CameraState, CameraStatus, CameraWorker
from doorward.service.config import CameraConfig, Config
from doorward.service.metrics import Metrics
from doorward.service.recorder import Recorder
from doorward.store.records import HealthChange, Match, Subject
from doorward.store.refusals import NotFound
from doorward.watchlist.watchlist import WatchList

log = logging.getLogger(__name__)

STALL_SECONDS = 45  # Longer than a healthy worker waits for a silent camera.
STOP_SECONDS = 3


@dataclass(slots=True)
class Tally:
    """Since the daemon started. Only the camera's own thread writes it."""

    frames_analysed: int = 0
    frames_dropped: int = 0
    visits: int = 0
    unusable_visits: int = 0
    matches: int = 0


@dataclass(slots=True)
class Camera:
    name: str
    address: CameraAddress
    settings: AnalysisSettings
    worker: CameraWorker
    tally: Tally
    logged: HealthChange | None = None


class Cameras:
    """Starts and stops the workers, and is their `WorkerListener`."""

    def __init__(
        self,
        config: Config,
        watchlist: WatchList,
        recorder: Recorder,
        metrics: Metrics,
        clock: Clock,
    ) -> None:
        self._list = watchlist
        self._store = watchlist.store
        self._recorder = recorder
        self._metrics = metrics
        self._clock = clock
        self._by_name = {
            camera.name: self._camera(camera, config.analysis_settings(camera))
            for camera in config.cameras
        }

    def __enter__(self) -> Self:
        for camera in self:
            log.info("Camera %s: connecting to %s", camera.name, camera.address)
            camera.worker.start()
        return self

    def __exit__(self, *_: object) -> None:
        for camera in self:
            camera.worker.stop()
        deadline = self._clock.monotonic() + STOP_SECONDS
        for camera in self:
            camera.worker.join(max(deadline - self._clock.monotonic(), 0))

    def __iter__(self) -> Iterator[Camera]:
        return iter(self._by_name.values())

    def stalled(self) -> list[str]:
        """The cameras whose thread is stuck or dead. One that is down but retrying is neither."""
        since = self._clock.monotonic() - STALL_SECONDS
        return [camera.name for camera in self if camera.worker.last_progress < since]

    def live_frame(self, name: str) -> Frame:
        if name not in self._by_name:
            raise NotFound("There is no camera of that name. `doorward status` lists them.")
        frame = self._by_name[name].worker.latest_frame
        if frame is None:
            raise DoorwardError(f'Camera "{name}" has no picture now. `doorward status` says why.')
        return frame

    def follow_profile(self) -> None:
        """Move every camera to the watch list's new profile, without reconnecting."""
        for camera in self:
            camera.worker.analyser = self._analyser(camera.name, camera.settings)

    def sighted(self, camera: str, sighting: Sighting) -> None:
        tally = self._by_name[camera].tally
        tally.visits += 1
        tally.unusable_visits += sighting.flaw is not None
        if subject := self._list.matchable(sighting.subject):
            tally.matches += 1
            self._recorder.submit(partial(self._record, camera, subject, sighting))

    def frames(self, camera: str, analysed: int, dropped: int) -> None:
        tally = self._by_name[camera].tally
        tally.frames_analysed += analysed
        tally.frames_dropped += dropped

    def stage(self, camera: str, name: str, seconds: float) -> None:
        self._metrics.stage.labels(name).observe(seconds)

    def state_changed(self, camera: str, status: CameraStatus) -> None:
        change = HealthChange(status.state.value, status.reason)
        if status.state is CameraState.CONNECTING or change == self._by_name[camera].logged:
            return
        self._by_name[camera].logged = change
        if status.state is CameraState.WATCHING:
            log.info("Camera %s: watching at %dx%d", camera, status.width, status.height)
        else:
            log.warning("Camera %s: %s. %s", camera, status.state, status.reason)
        self._recorder.submit(partial(self._store.events.add_health_change, camera, change))

    def _record(self, camera: str, subject: Subject, sighting: Sighting) -> None:
        zero = self._clock.now() - timedelta(seconds=self._clock.monotonic())
        match = Match(
            score=float(sighting.score),
            box=Box(*map(int, sighting.box)),
            frame_time=zero + timedelta(seconds=sighting.decoded_at),
            first_view_time=zero
            + timedelta(seconds=sighting.first_usable_at or sighting.decoded_at),
        )
        crop = None if sighting.crop is None else encode_jpeg(sighting.crop)
        if self._store.events.add_match(camera, subject.key, match, crop):
            log.info("Camera %s: subject %s, score %.1f", camera, subject.id, match.score)

    def _camera(self, config: CameraConfig, settings: AnalysisSettings) -> Camera:
        address = config.address()
        analyser = self._analyser(config.name, settings)
        worker = CameraWorker(config.name, address, analyser, self, self._clock, config.rotate)
        return Camera(config.name, address, settings, worker, Tally())

    def _analyser(self, camera: str, settings: AnalysisSettings) -> Analyser:
        index = self._list.index
        return Analyser(
            index.profile, index.gallery, settings, on_stage=partial(self.stage, camera)
        )
