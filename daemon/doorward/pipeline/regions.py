"""Where in a frame it is worth looking for faces."""

import cv2
import numpy as np

from doorward.media.box import Box


class Zone:
    """A polygon of (x, y) from 0 to 1, laid on a picture. With no points it is all of it."""

    def __init__(self, points: tuple[tuple[float, float], ...], bounds: Box) -> None:
        corners = points or ((0, 0), (1, 0), (1, 1), (0, 1))
        self._polygon = np.rint(np.multiply(corners, bounds[2:])).astype(np.int32)
        self.box = Box(*cv2.boundingRect(self._polygon)).intersection(bounds)

    def holds(self, face: Box) -> bool:
        return cv2.pointPolygonTest(self._polygon, face.centre, False) >= 0


def search_regions(moved: list[Box], faces: list[Box], margin: int, within: Box) -> list[Box]:
    """Boxes that do not meet, and cover what `moved` and the whole of any of `faces` it touches."""
    grown = [Box.around(*box.centre, box.width + margin, box.height + margin) for box in moved]
    stirred = [face.scaled(1.6) for face in faces if any(face.overlap(box) for box in moved)]
    regions: list[Box] = []
    for box in grown + stirred:
        box = box.intersection(within)
        while other := next((region for region in regions if region.overlap(box)), None):
            regions.remove(other)
            box = box.hull(other)
        if box.area:
            regions.append(box)
    return regions
