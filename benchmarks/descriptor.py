"""The first paper's whole descriptor, beside OpenCV's HOG alone on the same blocks."""

from functools import partial

import cv2
import numpy as np
from skimage.data import astronaut

from benchmarks.timing import compare, timed
from doorward.arrays import Floats, Pixels
from doorward.features.descriptor import FERET, FRGC, Grid, describe

REPEATS = 300


def opencv_hog(grid: Grid, face: Pixels) -> cv2.HOGDescriptor:
    """One window that holds all the grid's blocks, which is OpenCV's quickest way to them."""
    window = [length - (length - grid.size) % grid.stride for length in reversed(face.shape)]
    block, stride, cell = ((side, side) for side in (grid.size, grid.stride, grid.size // 2))
    return cv2.HOGDescriptor(window, block, stride, cell, 9)


def compute_all(peers: list[cv2.HOGDescriptor], face: Pixels) -> list[Floats]:
    return [np.asarray(peer.compute(face[: peer.winSize[1], : peer.winSize[0]])) for peer in peers]


def main() -> None:
    cv2.setNumThreads(1)
    portrait = cv2.cvtColor(astronaut()[50:190, 160:290], cv2.COLOR_RGB2GRAY)
    for preset in (FERET, FRGC):
        face = cv2.resize(portrait, (preset.width, preset.height))
        peers = [opencv_hog(grid, face) for grid in preset.hog]
        theirs, _ = timed(partial(compute_all, peers, face), REPEATS)
        for sqi in (False, True):
            ours, features = timed(partial(describe, face, preset, sqi=sqi), REPEATS)
            work = f"{preset.width}×{preset.height}, {len(features):,} features"
            compare(f"{work}, {'with' if sqi else 'without'} SQI", ours, "OpenCV's HOG", theirs)


if __name__ == "__main__":
    main()
