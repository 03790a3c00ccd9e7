"""From one camera's frames to one sighting for each visit."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from doorward.encoding.profile import Profile
from doorward.faces.detector import Detection
from doorward.faces.face import Face
from doorward.faces.portrait import crop_face
from doorward.faces.quality import Flaw
from doorward.matching.background import Background
from doorward.matching.decision import judge
from doorward.matching.gallery import Gallery
from doorward.media.box import Box
from doorward.media.frame import Frame
from doorward.media.motion import Motion
from doorward.pipeline.regions import Zone, search_regions
from doorward.pipeline.settings import AnalysisSettings
from doorward.pipeline.sighting import Sighting, TrackedFace
from doorward.pipeline.track import pair_up
from doorward.pipeline.visit import GAP, Pool, View, Visit

FRAMES_A_SECOND = 5
MOST_FACES = 64  # In one frame: the largest are followed.
_SIZE_TOLERANCE = 0.85  # A face of `min_face` pixels may be measured as this much narrower.
# The HOG/LBP likeness that shows one person: on an unbroken track, on a broken one, and on none.
# In doubt a visit is split, since a subject's parts are joined again when they match.
_STILL_THE_SAME, _THE_SAME_AGAIN, _SURELY_THE_SAME = 0.25, 0.35, 0.6


class Analyser:
    """Not thread-safe, except that any thread may read `faces`."""

    def __init__(
        self,
        profile: Profile,
        gallery: Callable[[], Gallery],
        settings: AnalysisSettings,
        *,
        background: Background | None = None,
        on_stage: Callable[[str, float], None] = lambda name, seconds: None,
    ) -> None:
        self.background = background or Background(profile.reference)
        self.faces: tuple[TrackedFace, ...] = ()
        self._profile = profile
        self._gallery = gallery
        self._settings = settings
        self._on_stage = on_stage
        self._start_afresh()

    def due(self, frame: Frame) -> bool:
        # The slack keeps a 10 fps camera's jitter from costing every other turn.
        return frame.seconds - self._analysed_at >= 0.9 / FRAMES_A_SECOND

    def analyse(self, frame: Frame) -> list[Sighting]:
        """The matches that this frame decides, and the strangers' visits that it ends."""
        detections = self._detect(frame)
        earlier = list(self._visits)
        pairs = pair_up([v.track for v in earlier], [d.box for d in detections], frame.seconds)
        for index, paired in pairs.items():
            self._follow(frame, detections[index], earlier[paired])
        for index in sorted(set(range(len(detections))) - set(pairs)):
            self._follow(frame, detections[index], None)
        sightings = []
        gallery = self._gallery()
        for visit in [v for v in self._visits if frame.seconds - v.track.last_seen > GAP]:
            sightings += self._end(visit)
        for visit in [v for v in self._visits if v.judged_against is not gallery]:
            sightings += self._decide(visit, gallery, frame)
        self._analysed_at = frame.seconds
        self.faces = tuple(
            TrackedFace(visit.track.box, visit.subject, visit.flaw)
            for visit in self._visits
            if visit.outcome and visit.track.last_seen == frame.seconds
        )
        return sightings

    def finish(self) -> list[Sighting]:
        """End every visit, because the stream has ended or broken."""
        sightings = [sighting for visit in list(self._visits) for sighting in self._end(visit)]
        self._start_afresh()
        return sightings

    def _start_afresh(self) -> None:
        self.faces = ()
        self._visits: list[Visit] = []
        self._motion = Motion(self._settings.min_face)
        self._analysed_at = -math.inf

    def _detect(self, frame: Frame) -> list[Detection]:
        min_face, zone = self._settings.min_face, Zone(self._settings.zone, frame.bounds)
        with self._stage("motion"):
            moved = self._motion.regions(frame)
        in_view = [v for v in self._visits if v.track.last_seen == self._analysed_at]
        regions = search_regions(moved, [v.track.box for v in in_view], min_face, zone.box)
        for visit in in_view:
            if not any(visit.track.box.overlap(box) for box in moved):
                visit.stay(frame.seconds)
        if not regions:
            return []
        detect = self._profile.finder.detector.detect
        with self._stage("detect"):
            found = [face for region in regions for face in detect(frame, region, min_face)]
        found = [face for face in found if zone.holds(face.box)]
        return sorted(found, key=lambda face: -face.box.area)[:MOST_FACES]

    def _is_safe(self, visit: Visit, box: Box) -> bool:
        """Whether a track is unbroken and clear of others, so that none can have taken it over."""
        return visit.track.last_seen >= self._analysed_at and not any(
            other is not visit
            and other.track.last_seen >= self._analysed_at
            and box.overlap(other.track.box)
            for other in self._visits
        )

    def _follow(self, frame: Frame, detection: Detection, visit: Visit | None) -> None:
        """Take in a detection that continues the track of `visit`, if of any."""
        box = detection.box
        if visit and self._is_safe(visit, box) and not visit.needs_a_look(box, frame.seconds):
            visit.track.move_to(box, frame.seconds)
            return
        with self._stage("align"):
            face = self._profile.finder.examine(frame, detection)
            if face is None:
                return
            flaw = self._flaw_of(face)
            view = None if flaw else self._view_of(face, frame)
        if view:
            visit = self._whose(view, visit)
        if visit is None:
            visit = Visit(face.box, frame.seconds)
            self._visits.append(visit)
        visit.examined(face.box, box, frame.seconds, flaw)
        if view:
            visit.remember(view)
            self._pool(visit, face, view)

    def _flaw_of(self, face: Face) -> Flaw | None:
        small = face.quality.width < _SIZE_TOLERANCE * self._settings.min_face
        return face.quality.flaw or (Flaw.TOO_SMALL if small else None)

    def _view_of(self, face: Face, frame: Frame) -> View:
        appearance = self._profile.encoder.appearance(face)
        return View(appearance, face.quality.weight, frame.seconds, frame.decoded_at)

    def _whose(self, view: View, tracked: Visit | None) -> Visit | None:
        """The visit that a view belongs to. Its looks overrule its track, so names never swap."""
        likeness = tracked.likeness_to(view) if tracked else None
        if tracked and likeness is not None and likeness >= _SURELY_THE_SAME:
            return tracked
        # A tracked face may have swapped with any other. A new one can only be a lost one.
        unseen = [
            visit
            for visit in self._visits
            if (visit.examined_at if tracked else visit.track.last_seen) < view.seconds
        ]
        best = max(unseen, key=lambda visit: visit.likeness_to(view) or 0, default=None)
        if best and (best.likeness_to(view) or 0) >= _SURELY_THE_SAME:
            if tracked and likeness is None:
                self._visits.remove(tracked)  # It was this same person, badly seen.
            return best
        if tracked is None or likeness is None:
            return tracked
        unbroken = tracked.track.last_seen >= self._analysed_at
        return tracked if likeness >= (_STILL_THE_SAME if unbroken else _THE_SAME_AGAIN) else None

    def _pool(self, visit: Visit, face: Face, view: View) -> None:
        if visit.subject is not None:
            return
        free = self._profile.encoder.embedder is None
        if visit.pool and not free and not visit.pool.wants(view, eagerly=visit.promising):
            return
        with self._stage("encode"):
            template = self._profile.encoder.template(face, view.appearance, both_ways=False)
        if visit.pool:
            visit.pool.add(view, template)
        else:
            visit.pool = Pool(view, template, night=face.is_grey)
        visit.judged_against = None

    def _decide(self, visit: Visit, gallery: Gallery, frame: Frame) -> list[Sighting]:
        """Judge a visit whose template, or the list, has changed."""
        if visit.pool is None or (visit.subject is not None and visit.subject in gallery):
            return []
        box = visit.track.box.intersection(frame.bounds)
        if visit.flaw or visit.track.last_seen < frame.seconds or not box.area:
            return []  # A match's crop must show the face that was matched.
        pool, visit.judged_against = visit.pool, gallery
        with self._stage("search"):
            verdict = judge(pool.template, gallery, self.background, pool.night, pool.looks)
        subject = verdict.subject_at(self._settings.false_alert_rate)
        visit.outcome = Sighting(
            subject,
            verdict.score,
            box,
            frame.seconds,
            decoded_at=frame.decoded_at,
            first_usable_at=visit.first_usable_at,
        )
        if subject is None:
            return []
        for other in self._visits:
            if other.subject == subject and visit.continues(other, frame.seconds):
                self._visits.remove(other)
                return []  # Its match has gone out already.
        return [replace(visit.outcome, crop=crop_face(frame, box))]

    def _end(self, visit: Visit) -> list[Sighting]:
        self._visits.remove(visit)
        if visit.outcome is None or visit.subject is not None:
            return []
        if visit.pool:
            self.background.learn(visit.pool.template, self._gallery(), visit.pool.night)
        return [visit.outcome]

    @contextmanager
    def _stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._on_stage(name, time.perf_counter() - start)
