"""What the kernels need of their input. They check no bounds, so their callers do."""

import numpy as np

from doorward.arrays import Integers, Pixels


def checked_grey(image: Pixels) -> Pixels:
    """`image` in one block of memory."""
    if image.dtype != np.uint8 or image.ndim != 2 or image.size == 0:
        raise ValueError(f"image must be 2-D uint8 and not empty, got {image.dtype} {image.shape}")
    # Numba compiles again for read-only arrays, so those are copied too.
    return np.require(image, requirements=["C", "W"])


def checked_corners(corners: Integers) -> Integers:
    """`corners`, rows of (x, y), in one block of memory."""
    if corners.dtype != np.int64 or corners.ndim != 2 or corners.shape[1] != 2:
        raise ValueError(f"corners must be int64 (n, 2), got {corners.dtype} {corners.shape}")
    return np.require(corners, requirements=["C", "W"])
