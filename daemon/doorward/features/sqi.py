"""The self-quotient image (Wang, Li and Wang, 2004), which takes the lighting out of a face."""

import numpy as np
from numba import njit

from doorward.arrays import Floats, Pixels
from doorward.features.checks import checked_grey

_SMALL, _MIDDLE, _LARGE = RADII = (1, 2, 4)


def _gaussian(radius: int) -> Floats:
    offsets = np.arange(-radius, radius + 1) / (radius * 2 / 3)
    bell = np.exp(-(offsets**2) / 2)
    return np.asarray(np.outer(bell, bell) / bell.sum() ** 2, np.float32)


_SMALL_BELL, _MIDDLE_BELL, _LARGE_BELL = map(_gaussian, RADII)


def self_quotient(image: Pixels) -> Pixels:
    """Divide a grey `image` (h, w) by an estimate of its lighting, at three scales.

    The estimate is a Gaussian mean of a square window, with a deviation of two thirds of the
    radius. To keep a shadow's edge from casting a halo, the window is split at its plain mean,
    and only the side with more pixels counts. Each quotient q = (pixel + 1) / (light + 1) is
    squashed to q⁴ / (1 + q⁴), and the three are averaged, so a flat area comes out mid-grey.
    """
    return _self_quotient(checked_grey(image))


# Inlined, so that the radius is a constant: the window's rows unroll, and x vectorises.
@njit(inline="always")
def _add_quotients(
    padded: Floats, y: int, radius: int, bell: Floats, scratch: Floats, total: Floats
) -> None:
    zero, one = np.float32(0), np.float32(1)
    side, skip = 2 * radius + 1, _LARGE - radius
    area = np.float32(side * side)
    scratch[:] = 0
    sums, bright_count, bright_weight = scratch[0], scratch[1], scratch[2]
    bright_light, light = scratch[3], scratch[4]
    for dy in range(side):
        row = padded[y + skip + dy, skip:]
        for x in range(len(total)):
            across = zero
            for dx in range(2 * radius + 1):
                across += row[x + dx]
            sums[x] += across
    for dy in range(side):
        row = padded[y + skip + dy, skip:]
        for x in range(len(total)):
            mean = (sums[x] - np.float32(0.5)) / area  # Sums are whole, so ties count as bright.
            count = weight = bright = whole = zero
            for dx in range(2 * radius + 1):
                value, tap = row[x + dx], bell[dy, dx]
                chosen = one if value > mean else zero
                count += chosen
                weight += chosen * tap
                bright += chosen * (tap * value)
                whole += tap * value
            bright_count[x] += count
            bright_weight[x] += weight
            bright_light[x] += bright
            light[x] += whole
    centre = padded[y + _LARGE, _LARGE:]
    for x in range(len(total)):
        mostly_bright = bright_count[x] + bright_count[x] > area
        weight = bright_weight[x] if mostly_bright else one - bright_weight[x]
        lighting = bright_light[x] if mostly_bright else light[x] - bright_light[x]
        quotient = (centre[x] + one) * weight / (lighting + weight)
        power = (quotient * quotient) * (quotient * quotient)
        total[x] += power / (one + power)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")  # All values are finite.
def _self_quotient(image: Pixels) -> Pixels:
    height, width = image.shape
    lanes = -(-width // 16) * 16  # Whole vectors, so that no row ends in a scalar loop.
    padded = np.empty((height + 2 * _LARGE, lanes + 2 * _LARGE), np.float32)
    for y in range(len(padded)):
        source, inner = image[min(max(y - _LARGE, 0), height - 1)], padded[y, _LARGE:]
        padded[y, :_LARGE], inner[width:] = source[0], source[-1]
        for x in range(width):
            inner[x] = source[x]
    out = np.empty_like(image)
    scratch, total = np.empty((5, lanes), np.float32), np.empty(lanes, np.float32)
    for y in range(height):
        total[:] = 0
        _add_quotients(padded, y, _SMALL, _SMALL_BELL, scratch, total)
        _add_quotients(padded, y, _MIDDLE, _MIDDLE_BELL, scratch, total)
        _add_quotients(padded, y, _LARGE, _LARGE_BELL, scratch, total)
        for x in range(width):
            out[y, x] = np.int32(total[x] * np.float32(255 / len(RADII)) + np.float32(0.5))
    return out
