"""From a picture to its faces, each with landmarks and a judgement of quality."""

from dataclasses import dataclass

from doorward.faces.crop import Crop
from doorward.faces.detector import Detection, Detector
from doorward.faces.face import Face
from doorward.faces.landmarks import LandmarkRegressor
from doorward.faces.quality import LEAST_LIKENESS, SMALLEST_FACE, measure_quality
from doorward.faces.shape import FIVE_POINTS, Similarity
from doorward.faces.verifier import Verifier
from doorward.media.box import Box
from doorward.media.picture import Picture

FACES_ACROSS_A_PHOTO = 64  # In a large photo, faces narrower than this allows are not looked for.
_SURE = 0.85  # A detector's confidence.
_BEYOND_DOUBT = 0.97  # A likeness.
_NO_FACE = 0.1  # Below this likeness it is not even reported as a poor view.


@dataclass(frozen=True, slots=True)
class FaceFinder:
    """Thread-safe."""

    detector: Detector
    regressor: LandmarkRegressor
    verifier: Verifier

    def find(self, picture: Picture) -> list[Face]:
        """Every face in a still picture, poor ones too, from left to right."""
        bounds = picture.bounds
        min_face = max(SMALLEST_FACE, max(bounds.width, bounds.height) / FACES_ACROSS_A_PHOTO)
        # A still has no next frame, so a blank look is followed by a closer and an eager one.
        for width, eager in ((min_face, False), (0.67 * min_face, False), (min_face, True)):
            detections = self.detector.detect(picture, bounds, width, eager=eager)
            faces = list(filter(None, (self.examine(picture, each) for each in detections)))
            if faces := _distinct(faces, _BEYOND_DOUBT if eager else 0):
                break
        return sorted(faces, key=lambda face: face.box)

    def examine(self, picture: Picture, detection: Detection) -> Face | None:
        """Look closely at a detection. None if it is no face after all."""
        refined = self.detector.refine(picture, detection)
        if refined is None:
            return None
        face = self.align(picture, refined)
        return face if face.quality.likeness >= _NO_FACE else None

    def cropped(self, picture: Picture) -> Face:
        """The face of a picture that is known to be cut around one."""
        bounds = picture.bounds
        side = 0.8 * min(bounds.width, bounds.height)
        assumed = Detection(Box.around(*bounds.centre, side, 1.3 * side), 0)
        found = (face for face in self.find(picture) if face.box.width > side / 2)
        return max(found, key=lambda face: face.box.area, default=self.align(picture, assumed))

    def align(self, picture: Picture, detection: Detection) -> Face:
        grey = Crop.around(picture, detection.box)
        landmarks = self.regressor.locate(grey, detection)
        pose = Similarity.fit(self.regressor.mean_shape, landmarks)
        likeness = self.verifier.likeness(grey, landmarks, pose)
        five_points = landmarks[FIVE_POINTS]
        if detection.points is not None:
            # Ours are the steadier, when they fit.
            five_points = detection.points + 0.8 * likeness * (five_points - detection.points)
            if detection.confidence >= _SURE:  # Its own points will do where ours went astray.
                likeness = max(likeness, LEAST_LIKENESS)
        quality = measure_quality(grey, five_points, pose, picture.bounds, likeness)
        box = detection.box.intersection(picture.bounds)
        return Face(picture, box, grey, landmarks, five_points, pose, quality)


def _distinct(faces: list[Face], least_likeness: float) -> list[Face]:
    """Leave out the doubtful, and any that is a part of a likelier face."""
    kept: list[Face] = []
    for face in sorted(faces, key=lambda face: -face.quality.likeness):
        box = face.box
        if face.quality.likeness >= least_likeness and all(
            box.intersection(other.box).area < 0.6 * min(box.area, other.box.area) for other in kept
        ):
            kept.append(face)
    return kept
