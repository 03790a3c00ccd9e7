"""How the daemon is doing, for `status`, the health service, systemd and Prometheus alike."""

import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from importlib.metadata import version

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from doorward.encoding.profile import CLASSIC_NOTICE
from doorward.pipeline.worker import CameraState
from doorward.service.alerts.outputs import Outputs
from doorward.service.alerts.rules import Rules
from doorward.service.cameras import Cameras
from doorward.service.chores import Chore
from doorward.service.config import Config
from doorward.service.health.monitor import Monitor
from doorward.service.reload import Reloader
from doorward.watchlist.rebuild import Rebuild
from doorward.watchlist.terms import Standing
from doorward.watchlist.watchlist import WatchList

VERSION = version("doorward")

_TALLIES = {
    "frames_analysed": "Frames that were analysed.",
    "frames_dropped": "Frames that were due for analysis but skipped under load.",
    "visits": "Visits, matched or not.",
    "unusable_visits": "Visits that gave no usable view of the face.",
    "matches": "Visits identified as a subject.",
}


@dataclass(slots=True)
class Addresses:
    """Each is filled in when its server has a port, and stays empty if that is off."""

    metrics: str = ""
    listen: str = ""
    console: str = ""


@dataclass(frozen=True, slots=True)
class Status:
    config: Config
    watchlist: WatchList
    cameras: Cameras
    rebuild: Rebuild
    chores: Sequence[Chore]
    started: datetime
    addresses: Addresses
    rules: Rules
    outputs: Outputs
    monitor: Monitor
    reloader: Reloader

    def faults(self) -> list[str]:
        """What stops matches from being recorded and delivered. With none, it is healthy."""
        faults = [
            f'The thread of camera "{name}" is stuck: restart the daemon.'
            for name in self.cameras.stalled()
        ]
        if self.outputs.cut_off():
            faults.append("Every output is failing, so alerts reach only the console.")
        return [*filter(None, [self.watchlist.store.fault]), *faults]

    def all_well(self) -> bool:
        failing = self.faults() or any(chore.failure for chore in self.chores)
        return not failing and self.monitor.all_well()

    def notices(self, census: Counter[Standing]) -> list[str]:
        """What the operator should know, the most urgent first."""
        notices = self.faults() + [chore.failure for chore in self.chores if chore.failure]
        notices += [*self.monitor.notices(), *filter(None, [self.reloader.notice])]
        notices += self.rules.notices(camera.name for camera in self.cameras)
        profile, wanted = self.watchlist.index.profile, self.rebuild.profile
        if profile is not wanted:
            notices.append(
                f"Moving to the {wanted.name} profile, with {self.rebuild.remaining:,} photos to "
                f"go. The {profile.name} profile serves meanwhile."
            )
        elif self.config.profile == "auto" and profile.name == "classic":
            notices.append(CLASSIC_NOTICE)
        if faceless := len(self.watchlist.index.faceless):
            notices.append(
                f"Subjects who cannot be matched, because the {profile.name} profile finds no "
                f"usable face in their photos: {faceless:,}. Give them better photos."
            )
        days = self.watchlist.terms.settings.warning.days
        due = {
            Standing.EXPIRING: f"Entries that expire within {days} days",
            Standing.OVERDUE: "Entries that are past their term, but still match",
            Standing.EXPIRED: "Entries that have expired, no longer match and will be erased",
        }
        notices += [
            f"{what}: {census[standing]:,}. Renew those that are still needed."
            for standing, what in due.items()
            if census[standing]
        ]
        return list(dict.fromkeys(notices))

    def summary(self) -> str:
        states = [camera.worker.status.state for camera in self.cameras]
        seeing = states.count(CameraState.WATCHING) + states.count(CameraState.DEGRADED)
        counts = (
            f"Cameras watched: {seeing} of {len(states)}. "
            f"Subjects: {len(self.watchlist.roster):,}. "
            f"Profile: {self.watchlist.index.profile.name}."
        )
        return " ".join([*self.faults(), counts])


class StatusCollector(Collector):
    """The status as metrics, read at each scrape."""

    def __init__(self, status: Status) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        yield from self._daemon()
        yield from self._cameras()
        yield from self._outputs()

    def _daemon(self) -> Iterator[Metric]:
        watchlist = self._status.watchlist
        info = GaugeMetricFamily(
            "doorward_info", "What is running. Always 1.", labels=["version", "profile", "matcher"]
        )
        info.add_metric([VERSION, watchlist.index.profile.name, watchlist.matcher], 1)
        yield info
        yield GaugeMetricFamily(
            "doorward_healthy",
            "1 while matches can be recorded and delivered.",
            not self._status.faults(),
        )
        yield GaugeMetricFamily(
            "doorward_disk_free_bytes",
            "Room on the state folder's disk.",
            shutil.disk_usage(self._status.config.state_folder).free,
        )
        subjects = GaugeMetricFamily(
            "doorward_subjects", "Subjects on the watch list, by state.", labels=["state"]
        )
        census = watchlist.census()
        for standing in Standing:
            subjects.add_metric([standing], census[standing])
        yield subjects
        now = watchlist.clock.now()
        if ahead := [each.expires for each in watchlist.roster.all() if each.expires > now]:
            yield GaugeMetricFamily(
                "doorward_next_expiry_timestamp_seconds",
                "When the next entry expires. Absent if none will.",
                min(ahead).timestamp(),
            )

    def _cameras(self) -> Iterator[Metric]:
        states = GaugeMetricFamily(
            "doorward_camera_state",
            "1 for the state that a camera is in, and 0 for the others.",
            labels=["camera", "state"],
        )
        for camera in self._status.cameras:
            current = camera.worker.status.state
            for state in CameraState:
                states.add_metric([camera.name, state], state is current)
        yield states
        reasons = GaugeMetricFamily(
            "doorward_camera_reason",
            "Why a camera is down or degraded. Always 1, and absent while it is neither.",
            labels=["camera", "reason"],
        )
        blind = GaugeMetricFamily(
            "doorward_camera_blind",
            "1 while a camera's picture is dark, covered or frozen.",
            labels=["camera"],
        )
        for camera in self._status.cameras:
            if reason := camera.worker.status.reason:
                reasons.add_metric([camera.name, reason], 1)
            blind.add_metric([camera.name], self._status.monitor.blind(camera.name))
        yield from (reasons, blind)
        for name, meaning in _TALLIES.items():
            counter = CounterMetricFamily(f"doorward_{name}_total", meaning, labels=["camera"])
            for camera in self._status.cameras:
                counter.add_metric([camera.name], getattr(camera.tally, name))
            yield counter

    def _outputs(self) -> Iterator[Metric]:
        gauge = partial(GaugeMetricFamily, labels=["output"])
        counter = partial(CounterMetricFamily, labels=["output"])
        families: tuple[GaugeMetricFamily | CounterMetricFamily, ...] = (
            gauge("doorward_output_failing", "1 while an output cannot deliver."),
            gauge("doorward_output_backlog", "Messages that an output has yet to send."),
            counter("doorward_output_delivered_total", "Messages that an output delivered."),
            counter("doorward_output_failures_total", "Tries at delivery that failed."),
        )
        for output in self._status.outputs:
            values = bool(output.failure), len(output.backlog), output.delivered, output.failed
            for family, value in zip(families, values, strict=True):
                family.add_metric([output.config.name], value)
        yield from families
