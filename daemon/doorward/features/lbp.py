"""Local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002), and their histograms."""

import numpy as np
from numba import njit

from doorward.arrays import Floats, Integers, Pixels
from doorward.features.checks import checked_corners, checked_grey
from doorward.features.lanes import load, store, where

UNIFORM_BINS = 59
_LANES = 32
_RING = ((-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1))


def _uniform_bins() -> Pixels:
    """A bin for each of the 58 codes with at most two 0-1 changes, and one for the rest."""
    codes = np.arange(256, dtype=np.uint8)
    uniform = np.bitwise_count(codes ^ (codes >> 1 | codes << 7)) <= 2
    return np.where(uniform, np.cumsum(uniform) - 1, UNIFORM_BINS - 1).astype(np.uint8)


_UNIFORM = _uniform_bins()


class Patterns:
    """The pattern at each pixel of a grey `image` (h, w), ready to be counted by block.

    Bit k of a code is set where neighbour k is at least as bright as the centre. The eight
    neighbours lie on a square `radius` pixels out, clockwise from the top left, and the
    image's border is repeated outward. There are 256 bins, or 59 if `uniform`.
    """

    def __init__(self, image: Pixels, *, radius: int = 1, uniform: bool = False) -> None:
        if radius < 1:
            raise ValueError(f"radius must be positive, got {radius}")
        self.codes = _codes(checked_grey(image), radius)
        self._bin_of_code = _UNIFORM if uniform else None
        self._bins = UNIFORM_BINS if uniform else 256

    def blocks(self, corners: Integers, *, cell: int, span: int = 1) -> Floats:
        """Counts (n, span² × bins) in the blocks whose top left `corners` are (n, 2).

        A block is `span` × `span` cells of `cell` pixels, in reading order. What lies
        outside the image counts for nothing.
        """
        if cell < 1 or span < 1:
            raise ValueError(f"cell and span must be positive, got {cell} and {span}")
        corners = checked_corners(corners)
        return _count_blocks(self.codes, self._bin_of_code, self._bins, corners, cell, span)


@njit(cache=True, nogil=True)
def _codes(image: Pixels, radius: int) -> Pixels:
    height, width = image.shape
    stride = width + 2 * radius + _LANES
    padded = np.empty((height + 2 * radius, stride), np.uint8)
    for y in range(len(padded)):
        source, inner = image[min(max(y - radius, 0), height - 1)], padded[y, radius:]
        for x in range(width):
            inner[x] = source[x]
        for x in range(radius):
            padded[y, x], inner[width + x] = source[0], source[width - 1]
    # A row's last lanes spill over its end, into where the next row is then written.
    codes = np.empty(image.size + _LANES, np.uint8)
    for y in range(height):
        for x in range(0, width, _LANES):
            at = (y + radius) * stride + x + radius
            centre = load(padded, at, _LANES)
            code = centre & 0
            for bit in range(len(_RING)):
                down, across = _RING[bit]
                neighbour = load(padded, at + (down * stride + across) * radius, _LANES)
                code = where(neighbour >= centre, code + (1 << bit), code)
            store(codes, y * width + x, code)
    return codes[: image.size].reshape(image.shape)


@njit(cache=True, nogil=True)
def _count_blocks(
    codes: Pixels, bin_of_code: Pixels | None, bins: int, corners: Integers, cell: int, span: int
) -> Floats:
    height, width = codes.shape
    counts = np.zeros((len(corners), span * span, bins), np.int32)
    for block in range(len(corners)):
        for place in range(span * span):
            left = corners[block, 0] + place % span * cell
            top = corners[block, 1] + place // span * cell
            histogram = counts[block, place]
            for y in range(max(top, 0), min(top + cell, height)):
                for x in range(max(left, 0), min(left + cell, width)):
                    code = codes[np.uint64(y), np.uint64(x)]
                    histogram[code if bin_of_code is None else bin_of_code[code]] += 1
    return counts.reshape(len(corners), span * span * bins).astype(np.float32)
