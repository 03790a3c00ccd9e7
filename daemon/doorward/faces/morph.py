"""Look-alikes of a face, by morphing it toward a mean face (Schwartz, Guo and Davis, 4.2)."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self, cast

import cv2
import numpy as np

from doorward.arrays import Integers, Pixels, Points
from doorward.errors import DoorwardError
from doorward.faces.canvas import upright
from doorward.faces.crop import Crop
from doorward.faces.face import Face
from doorward.faces.shape import FIVE_POINTS, Similarity
from doorward.features.warp import triangulate, warp
from doorward.media.box import Box
from doorward.media.picture import Photo

AMOUNTS = (0.2, 0.3, 0.4)

_SIDE = 224
_PLACING = Similarity(112, 112 + 120j)
_BOX = Box.around(112, 112, 112, 146)
# The canvas's corners and the middles of its edges stay put, so hair and background morph too.
_FRAME = (_SIDE - 1) * np.array([0, 0.5, 1, 0.5j, 1 + 0.5j, 1j, 0.5 + 1j, 1 + 1j])


@dataclass(frozen=True, slots=True)
class MeanFace:
    pixels: Pixels  # RGB, on the canvas.
    points: Points  # The mean shape on the canvas, and then the frame.
    triangles: Integers

    @classmethod
    def of(cls, faces: Iterable[Face], mean_shape: Points) -> Self:
        """The mean of `faces`, each warped to `mean_shape`."""
        points = np.append(_PLACING(mean_shape), _FRAME)
        triangles, total, count = triangulate(points), np.zeros((_SIDE, _SIDE, 3)), 0
        for face in faces:
            total += warp(*_on_canvas(face), points, triangles, (_SIDE, _SIDE))
            count += 1
        if not count:
            raise DoorwardError("No face was found to make a mean face of: check the photos.")
        return cls(np.rint(total / count).astype(np.uint8), points, triangles)

    def morph(self, face: Face, amount: float) -> Face:
        """`face` with its shape and its colours moved by `amount`, from 0 to 1, toward this one."""
        pixels, points = _on_canvas(face)
        between = points + amount * (self.points - points)
        own = warp(pixels, points, between, self.triangles, (_SIDE, _SIDE))
        mean = warp(self.pixels, self.points, between, self.triangles, (_SIDE, _SIDE))
        photo = Photo(cast(Pixels, cv2.addWeighted(own, 1 - amount, mean, amount, 0)))
        landmarks, moved = between[: -len(_FRAME)], (between - points)[: -len(_FRAME)]
        five_points = _PLACING(face.pose.inverse(face.five_points)) + moved[FIVE_POINTS]
        return replace(
            face,
            picture=photo,
            box=_BOX,
            grey=Crop.around(photo, _BOX),
            landmarks=landmarks,
            five_points=five_points,
            pose=_PLACING,
        )


def _on_canvas(face: Face) -> tuple[Pixels, Points]:
    landmarks = _PLACING(face.pose.inverse(face.landmarks))
    return upright(face, _PLACING, _SIDE, colour=True), np.append(landmarks, _FRAME)
