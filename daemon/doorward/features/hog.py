"""Histograms of oriented gradients (Dalal and Triggs, 2005), at any place and size.

A picture's gradients are voted once into running sums. Each cell then costs four look-ups,
however many blocks overlap it.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from doorward.arrays import Floats, Integers, Pixels
from doorward.features.checks import checked_corners, checked_grey
from doorward.features.lanes import cast, load, store

Sums = NDArray[np.uint32]

# Votes are whole sixteenths of a grey level. Their sums may wrap, and differences stay exact.
VOTE_UNIT = 16
LARGEST_CELL = 512
_LANES = 8


class Gradients:
    """The gradient histograms of a grey `image` (h, w), ready to be read by block.

    Gradients are central differences, and zero on the border. Each votes its length into
    the two nearest of `bins` directions, which start at +x, turn toward +y, and span half a
    turn, or a whole one if `signed`. Votes are pooled in squares of `tile` pixels, which is
    quicker, and suits blocks whose corners and cells are all multiples of it.
    """

    def __init__(
        self, image: Pixels, *, bins: int = 9, signed: bool = False, tile: int = 1
    ) -> None:
        if bins < 2:
            raise ValueError(f"bins must be at least 2, got {bins}")
        if tile < 1:
            raise ValueError(f"tile must be positive, got {tile}")
        self._bins, self._tile = bins, tile
        self._sums = _running_sums(checked_grey(image), bins, signed, tile)

    def blocks(self, corners: Integers, *, cell: int, span: int = 2) -> Floats:
        """Histograms (n, span² × bins) of the blocks whose top left `corners` are (n, 2).

        A block is `span` × `span` cells of `cell` pixels, in reading order. Values are in
        grey levels, not normalised. What lies outside the image counts for nothing.
        """
        if not 1 <= cell <= LARGEST_CELL or span < 1:
            raise ValueError(f"cell must be 1 to {LARGEST_CELL} and span positive: {cell}, {span}")
        corners = checked_corners(corners)
        if self._tile > 1:
            tiles = corners // self._tile
            if cell % self._tile or (tiles * self._tile != corners).any():
                raise ValueError(f"cell and corners must be multiples of the tile, {self._tile}")
            corners, cell = tiles, cell // self._tile
        return _read_blocks(self._sums, self._bins, corners, cell, span)


@njit(cache=True, nogil=True, fastmath=True)  # fastmath lets the sum be vectorised.
def root_normalise(blocks: Floats, floor: float) -> Floats:
    """Scale each row to sum to 1 and take its square root, in place.

    `floor` is added to each sum, so that a flat patch's noise is not blown up.
    """
    for row in range(len(blocks)):
        total = np.float32(floor)
        for index in range(blocks.shape[1]):
            total += blocks[row, index]
        scale = np.float32(1) / total
        for index in range(blocks.shape[1]):
            blocks[row, index] *= scale
    values = blocks.flat  # One long loop, since a short row would end in scalar roots.
    for index in range(blocks.size):
        values[index] = np.sqrt(values[index])
    return blocks


@njit(cache=True, nogil=True, inline="always", error_model="numpy")
def _half_turns(dx: np.float32, dy: np.float32) -> np.float32:
    """atan2(dy, dx) / π in [0, 2), to 1e-5. Unlike libm's, it vectorises."""
    across, down = abs(dx), abs(dy)
    ratio = min(across, down) / max(across, down, np.float32(1))
    square = ratio * ratio
    series = np.float32(0.0208351) * square - np.float32(0.0851330)  # Abramowitz and Stegun 4.4.47
    series = series * square + np.float32(0.1801410)
    series = series * square - np.float32(0.3302995)
    angle = (series * square + np.float32(0.9998660)) * ratio * np.float32(1 / np.pi)
    angle = np.float32(0.5) - angle if down > across else angle
    angle = np.float32(1) - angle if dx < 0 else angle
    return np.float32(np.float32(2) - angle if dy < 0 else angle)


# Gradients are finite, and knowing that makes each min and max one instruction.
@njit(cache=True, nogil=True, error_model="numpy", fastmath={"nnan", "nsz", "contract"})
def _running_sums(image: Pixels, bins: int, signed: bool, tile: int) -> Sums:
    """sums[y, x, b] is bin b's total over image[: y * tile, : x * tile]. Spare bins fill lanes."""
    height, width = image.shape
    rows, columns = -(-height // tile), -(-width // tile)
    depth = -(-bins // _LANES) * _LANES
    sums = np.empty((rows + 1, columns + 1, depth), np.uint32)
    sums[0] = 0
    starts = ((np.arange(1, width) // tile + 1) * depth).astype(np.int32)
    lower_place, upper_place = np.zeros(width, np.uint32), np.zeros(width, np.uint32)
    lower_vote, upper_vote = np.zeros(width, np.int32), np.zeros(width, np.int32)
    row = np.zeros((columns + 1) * depth, np.uint32)
    count = np.int32(bins)  # One 64-bit value in the loop would halve its lanes.
    bins_per_half_turn = np.float32(bins / 2 if signed else bins)
    for y in range(height):
        if 0 < y < height - 1:
            above, below = image[y - 1, 1:], image[y + 1, 1:]
            left, right = image[y], image[y, 2:]
            for x in range(width - 2):
                dx = np.float32(right[x]) - np.float32(left[x])
                dy = np.float32(below[x]) - np.float32(above[x])
                length = np.sqrt(dx * dx + dy * dy) * np.float32(VOTE_UNIT)
                position = _half_turns(dx, dy) * bins_per_half_turn
                whole = np.int32(position)
                upper = length * (position - np.float32(whole))
                lower = np.int32(whole - count) if whole >= count else whole
                following = np.int32(lower + 1)
                lower_place[x] = starts[x] + lower
                upper_place[x] = starts[x] + (following if following < count else np.int32(0))
                lower_vote[x] = np.int32(length - upper + np.float32(0.5))
                upper_vote[x] = np.int32(upper + np.float32(0.5))
            for x in range(width - 2):
                row[lower_place[x]] += lower_vote[x]
            for x in range(width - 2):
                row[upper_place[x]] += upper_vote[x]
        if (y + 1) % tile == 0 or y == height - 1:
            _accumulate(row, sums, y // tile)
            row[:] = 0
    return sums


@njit(cache=True, forceinline=True)
def _accumulate(votes: Sums, sums: Sums, row: int) -> None:
    """Make `sums[row + 1]` from the row above it and the `votes` of the tiles between them."""
    above, depth = row * len(votes), sums.shape[2]
    for first in range(0, depth, _LANES):
        running = load(votes, first, _LANES)  # Zeros: no tile lies left of the first column.
        for at in range(first, len(votes), depth):
            running = running + load(votes, at, _LANES)
            store(sums, above + len(votes) + at, running + load(sums, above + at, _LANES))


@njit(cache=True, nogil=True)
def _read_blocks(sums: Sums, bins: int, corners: Integers, cell: int, span: int) -> Floats:
    rows, columns, depth = sums.shape
    length = span * span * bins
    # A cell's last lanes spill over its bins, into where the next cell is then written.
    out, written = np.empty(len(corners) * length + _LANES, np.float32), 0
    for block in range(len(corners)):
        x, y = corners[block, 0], corners[block, 1]
        for row in range(span):
            top = min(max(y + row * cell, 0), rows - 1) * columns * depth
            bottom = min(max(y + (row + 1) * cell, 0), rows - 1) * columns * depth
            for column in range(span):
                left = min(max(x + column * cell, 0), columns - 1) * depth
                right = min(max(x + (column + 1) * cell, 0), columns - 1) * depth
                for b in range(0, bins, _LANES):
                    to_right = load(sums, bottom + right + b, _LANES)
                    to_right = to_right - load(sums, top + right + b, _LANES)
                    to_left = load(sums, bottom + left + b, _LANES)
                    to_left = to_left - load(sums, top + left + b, _LANES)
                    store(out, written + b, cast(to_right - to_left, np.float32) / VOTE_UNIT)
                written += bins
    return out[:written].reshape(len(corners), length)
