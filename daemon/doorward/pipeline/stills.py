"""Still photos, in which each face is a visit of one view."""

from collections.abc import Callable

from doorward.encoding.profile import Profile
from doorward.faces.face import Face
from doorward.faces.portrait import crop_face
from doorward.matching.background import Background
from doorward.matching.decision import judge_still
from doorward.matching.gallery import Gallery
from doorward.media.picture import Picture
from doorward.pipeline.settings import AnalysisSettings
from doorward.pipeline.sighting import Sighting


class PhotoAnalyser:
    """Takes all its photos as one camera's. Not thread-safe."""

    def __init__(
        self, profile: Profile, gallery: Callable[[], Gallery], settings: AnalysisSettings
    ) -> None:
        self._profile = profile
        self._gallery = gallery
        self._settings = settings
        self._background = Background(profile.reference)

    def analyse(self, picture: Picture) -> list[Sighting]:
        return [self._sight(face) for face in self._profile.finder.find(picture)]

    def _sight(self, face: Face) -> Sighting:
        if face.quality.flaw:
            return Sighting(None, 0.0, face.box, flaw=face.quality.flaw)
        rate, template = self._settings.false_alert_rate, self._profile.encode(face)
        verdict = judge_still(template, self._gallery(), self._background, face.is_grey, rate)
        subject = verdict.subject_at(rate)
        crop = None if subject is None else crop_face(face.picture, face.box)
        return Sighting(subject, verdict.score, face.box, crop=crop)
