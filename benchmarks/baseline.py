"""The usual way to do this job: YuNet on each whole frame, MobileFaceNet on each face, cosines."""

from typing import NamedTuple

import av
import cv2
import numpy as np

from benchmarks.faces import MODELS
from doorward.faces.runtime import open_session
from doorward.media.box import Box

FRAMES_A_SECOND = 5
THRESHOLD = 0.5  # A cosine. It is fixed, as the peers' are.
_POINTS = np.float32([[38.29, 51.7], [73.53, 51.5], [56.03, 71.74], [41.55, 92.37], [70.73, 92.2]])
_MEAN, _DEVIATION = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])


class Match(NamedTuple):
    subject: int
    box: Box
    seconds: float


class Baseline:
    """Not thread-safe."""

    def __init__(self):
        cv2.setNumThreads(1)
        detector = str(MODELS / "face_detection_yunet_2023mar.onnx")
        self._detector = cv2.FaceDetectorYN.create(detector, "", (320, 320), 0.7)
        self._embedder = open_session((MODELS / "MobileFaceNet.onnx").read_bytes())
        self._subjects, self._templates = [], []

    def faces(self, bgr):
        """The box and unit embedding of each face."""
        self._detector.setInputSize(bgr.shape[1::-1])
        _, rows = self._detector.detect(bgr)
        for row in () if rows is None else rows:
            points = row[4:14].reshape(5, 2)
            matrix, _ = cv2.estimateAffinePartial2D(points, _POINTS, method=cv2.LMEDS)
            rgb = cv2.warpAffine(bgr, matrix, (112, 112))[..., ::-1] / np.float32(255)
            batch = ((rgb - _MEAN) / _DEVIATION).transpose(2, 0, 1)[None]
            [[embedding]] = self._embedder.run(None, {"input0": batch})
            yield Box(*map(round, row[:4].tolist())), embedding / np.linalg.norm(embedding)

    def enrol(self, subject, path):
        if faces := list(self.faces(cv2.imread(str(path)))):
            self._subjects.append(subject)
            self._templates.append(max(faces, key=lambda face: face[0].area)[1])

    def watch(self, frames):
        """A match for each face, in each of `frames` that it analyses, that passes."""
        templates, due = np.array(self._templates), 0
        for frame in frames:
            if frame.time >= due - 1e-3:
                due = frame.time + 1 / FRAMES_A_SECOND
                for box, embedding in self.faces(frame.to_ndarray(format="bgr24", threads=1)):
                    cosines = templates @ embedding
                    if cosines.max() > THRESHOLD:
                        yield Match(self._subjects[cosines.argmax()], box, frame.time)


def decode(clip):
    """The floor: PyAV's frames, on one thread."""
    with av.open(str(clip)) as container:
        container.streams.video[0].thread_count = 1
        yield from container.decode(video=0)
