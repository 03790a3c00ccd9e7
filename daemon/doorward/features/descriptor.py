"""The face descriptor of Schwartz, Guo and Davis (2010): HOG, LBP and means of overlapping blocks.

The paper gives the blocks, but neither their bins nor their normalisation. Here a HOG block has
the usual 2 × 2 cells of 9 directions, and each histogram is the square root of its shares. That
makes 33,652 and 83,193 features, where the paper reports 35,680 and 86,634. Nothing is padded.
"""

from dataclasses import dataclass
from functools import cache
from math import gcd
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from doorward.arrays import Floats, Integers
from doorward.features.checks import checked_grey
from doorward.features.hog import Gradients, root_normalise
from doorward.features.lbp import Patterns
from doorward.features.means import block_means
from doorward.features.sqi import self_quotient

FLOOR = 1.0  # Added to each histogram's sum, so that a flat block stays zero.


class Grid(NamedTuple):
    """Square blocks, from the top left, as many as fit."""

    size: int
    stride: int


@dataclass(frozen=True, slots=True)
class Preset:
    width: int
    height: int
    hog: tuple[Grid, ...]
    lbp: Grid
    means: Grid


FERET = Preset(110, 110, hog=(Grid(16, 4), Grid(32, 8)), lbp=Grid(32, 16), means=Grid(4, 2))
FRGC = Preset(275, 320, hog=(Grid(32, 8),), lbp=Grid(32, 24), means=Grid(8, 4))


def describe(face: ArrayLike, preset: Preset = FERET, *, sqi: bool = True) -> Floats:
    """The features of a grey `face` of the preset's size: HOG grid by grid, then LBP, then means.

    With `sqi`, they are taken from the self-quotient image.
    """
    face = checked_grey(face)
    if face.shape != (preset.height, preset.width):
        raise ValueError(
            f"face must have shape {preset.height, preset.width}, got {face.shape}: "
            f"resize it to {preset.width} pixels wide and {preset.height} high"
        )
    if sqi:
        face = self_quotient(face)
    tile = gcd(*(length for grid in preset.hog for length in (grid.size // 2, grid.stride)))
    gradients = Gradients(face, tile=tile)
    histograms = [
        gradients.blocks(_corners(grid, face.shape), cell=grid.size // 2) for grid in preset.hog
    ]
    histograms.append(Patterns(face).blocks(_corners(preset.lbp, face.shape), cell=preset.lbp.size))
    means = block_means(face, size=preset.means.size, stride=preset.means.stride)
    return np.concatenate([*(root_normalise(rows, FLOOR) for rows in histograms), means], axis=None)


@cache
def _corners(grid: Grid, shape: tuple[int, int]) -> Integers:
    tops, lefts = (range(0, length - grid.size + 1, grid.stride) for length in shape)
    return np.array([(left, top) for top in tops for left in lefts])
