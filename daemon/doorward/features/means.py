"""The mean grey level of overlapping blocks."""

import numpy as np
from numba import njit

from doorward.arrays import Floats, Pixels
from doorward.features.checks import checked_grey


def block_means(image: Pixels, *, size: int, stride: int) -> Floats:
    """The means (rows, columns), from 0 to 1, of the square blocks that fit in a grey `image`."""
    image = checked_grey(image)
    if not 1 <= size <= min(image.shape) or stride < 1:
        raise ValueError(f"blocks of {size} at a stride of {stride} do not fit in {image.shape}")
    return _block_means(image, size, stride)


@njit(cache=True, nogil=True)
def _block_means(image: Pixels, size: int, stride: int) -> Floats:
    height, width = image.shape
    means = np.empty(((height - size) // stride + 1, (width - size) // stride + 1), np.float32)
    column_sums, running = np.empty(width, np.int32), np.zeros(width + 1, np.int64)
    scale = 1 / (255 * size * size)
    for row in range(len(means)):
        column_sums[:] = 0
        for pixels in image[row * stride : row * stride + size]:
            for x in range(width):
                column_sums[x] += pixels[x]
        total = 0
        for x in range(width):
            total += column_sums[x]
            running[x + 1] = total
        for column in range(means.shape[1]):
            left = np.uint64(column * stride)
            means[row, column] = (running[left + np.uint64(size)] - running[left]) * scale
    return means
