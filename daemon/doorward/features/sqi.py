"""The self-quotient image (Wang, Li and Wang, 2004), which takes the lighting out of a face."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from doorward.arrays import Floats, Pixels
from doorward.features.checks import checked_grey
from doorward.features.lanes import Lanes, cast, load, store, where

_SMALL, _MIDDLE, _LARGE = RADII = (1, 2, 4)
_LANES = 32

# Each pixel is marked with a bit above the sum of any eight. So one 16-bit addition both counts
# and sums the pixels that share a Gaussian weight, of which a square's symmetry makes eight.
_MARK_BIT = 11
_MARK = 1 << _MARK_BIT

Shorts = NDArray[np.uint16]
Tally = tuple[Lanes, Lanes, Lanes]  # Of a window's bright pixels: count, weight and weighted sum.

# Inlined, so that the radius is a constant and the loops over a window unroll.
_step = njit(cache=True, fastmath=True, forceinline=True)


def _bell(radius: int) -> Floats:
    """A Gaussian's weights along one axis, from its middle outward."""
    bell = np.exp(-((np.arange(-radius, radius + 1) / (radius * 2 / 3)) ** 2) / 2)
    return np.asarray(bell[radius:] / bell.sum(), np.float32)


_SMALL_BELL, _MIDDLE_BELL, _LARGE_BELL = map(_bell, RADII)


def self_quotient(image: ArrayLike) -> Pixels:
    """Divide a grey `image` (h, w) by an estimate of its lighting, at three scales.

    The estimate is a Gaussian mean of a square window, with a deviation of two thirds of the
    radius. To keep a shadow's edge from casting a halo, the window is split at its plain mean,
    and only the side with more pixels counts. Each quotient q = (pixel + 1) / (light + 1) is
    squashed to q⁴ / (1 + q⁴), and the three are averaged, so a flat area comes out mid-grey.
    """
    return _self_quotient(checked_grey(image))


@njit(cache=True, nogil=True, fastmath=True)  # All values are finite.
def _self_quotient(image: Pixels) -> Pixels:
    height, width = image.shape
    whole_lanes = -(-width // _LANES) * _LANES
    stride = whole_lanes + _LANES  # Which has room for a margin on each side.
    marked = np.empty((height + 2 * _LARGE, stride), np.uint16)
    for y in range(len(marked)):
        source, inner = image[min(max(y - _LARGE, 0), height - 1)], marked[y, _LARGE:]
        marked[y, :_LARGE], inner[width:] = source[0] + _MARK, source[-1] + _MARK
        for x in range(width):
            inner[x] = source[x] + _MARK
    out, total = np.empty_like(image), np.empty(whole_lanes, np.float32)
    sums, blurs = np.empty(stride, np.uint16), np.empty(stride, np.float32)
    for y in range(height):
        total[:] = 0
        _add_quotients(marked, y, _SMALL, _SMALL_BELL, sums, blurs, total)
        _add_quotients(marked, y, _MIDDLE, _MIDDLE_BELL, sums, blurs, total)
        _add_quotients(marked, y, _LARGE, _LARGE_BELL, sums, blurs, total)
        for x in range(width):
            out[y, x] = np.int32(total[x] * np.float32(255 / len(RADII)) + np.float32(0.5))
    return out


@_step
def _add_quotients(
    marked: Shorts, y: int, radius: int, bell: Floats, sums: Shorts, blurs: Floats, total: Floats
) -> None:
    """Add row `y`'s squashed quotients at one scale to `total`. `sums` and `blurs` are scratch."""
    row, area = (y + _LARGE) * marked.shape[1], (2 * radius + 1) ** 2
    _sum_down(marked, row, radius, bell, sums, blurs)
    for x in range(0, len(total), _LANES):
        centre = row + _LARGE + x
        plain, blurred = _sum_across(sums, blurs, _LARGE + x, radius, bell)
        least = (plain + (area - 1)) // area + _MARK  # The mean, rounded up.
        count, weight, light = _tally_bright(marked, centre, radius, bell, least)
        mostly_bright = count >= area // 2 + 1
        weight = where(mostly_bright, weight, weight * -1 + 1)
        light = where(mostly_bright, light, blurred - light)
        pixel = cast(load(marked, centre, _LANES) - _MARK, np.float32)
        above, below = _fourth_power((pixel + 1) * weight), _fourth_power(light + weight)
        store(total, x, load(total, x, _LANES) + above / (above + below))


@_step
def _sum_down(
    marked: Shorts, row: int, radius: int, bell: Floats, sums: Shorts, blurs: Floats
) -> None:
    """Each column's plain and Gaussian sums, over `radius` pixels above and below `row`."""
    stride = marked.shape[1]
    for x in range(0, stride, _LANES):
        plain = load(marked, row + x, _LANES) - _MARK
        blurred = cast(plain, np.float32) * bell[0]
        for away in range(1, radius + 1):
            pair = _pair(marked, row + x, away * stride) - 2 * _MARK
            plain, blurred = plain + pair, blurred + cast(pair, np.float32) * bell[away]
        store(sums, x, plain)
        store(blurs, x, blurred)


@_step
def _sum_across(
    sums: Shorts, blurs: Floats, x: int, radius: int, bell: Floats
) -> tuple[Lanes, Lanes]:
    plain, blurred = load(sums, x, _LANES), load(blurs, x, _LANES) * bell[0]
    for away in range(1, radius + 1):
        plain, blurred = plain + _pair(sums, x, away), blurred + _pair(blurs, x, away) * bell[away]
    return plain, blurred


@_step
def _tally_bright(marked: Shorts, centre: int, radius: int, bell: Floats, least: Lanes) -> Tally:
    none = least & 0
    tally = none, cast(none, np.float32), cast(none, np.float32)
    tally = _add(tally, _bright(marked, centre, least), bell[0] * bell[0])
    for far in range(1, radius + 1):
        tally = _add(tally, _four_turns(marked, centre, far, 0, least), bell[far] * bell[0])
        tally = _add(tally, _four_turns(marked, centre, far, far, least), bell[far] * bell[far])
        for near in range(1, far):
            mirrored = _four_turns(marked, centre, near, far, least)
            eight = _four_turns(marked, centre, far, near, least) + mirrored
            tally = _add(tally, eight, bell[far] * bell[near])
    return tally


@_step
def _add(tally: Tally, marked_sum: Lanes, tap: float) -> Tally:
    count, levels = marked_sum >> _MARK_BIT, cast(marked_sum & (_MARK - 1), np.float32)
    return tally[0] + count, tally[1] + cast(count, np.float32) * tap, tally[2] + levels * tap


@_step
def _four_turns(marked: Shorts, centre: int, down: int, across: int, least: Lanes) -> Lanes:
    """The sum of the bright pixels at this offset from `centre`, and at its quarter turns."""
    offset, turned = down * marked.shape[1] + across, across * marked.shape[1] - down
    return (
        _bright(marked, centre + offset, least)
        + _bright(marked, centre - offset, least)
        + _bright(marked, centre + turned, least)
        + _bright(marked, centre - turned, least)
    )


@_step
def _bright(marked: Shorts, at: int, least: Lanes) -> Lanes:
    pixels = load(marked, at, _LANES)
    return where(pixels >= least, pixels, 0)


@_step
def _pair(values: Shorts | Floats, at: int, away: int) -> Lanes:
    return load(values, at - away, _LANES) + load(values, at + away, _LANES)


@_step
def _fourth_power(values: Lanes) -> Lanes:
    return (values * values) * (values * values)
