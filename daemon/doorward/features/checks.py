"""What the kernels need of their input. They check no bounds, so their callers do."""

from typing import TypeVar

import numpy as np

from doorward.arrays import Integers, Pixels

_Array = TypeVar("_Array", Pixels, Integers)


def checked_grey(image: Pixels) -> Pixels:
    """`image` in one block of memory."""
    if image.dtype != np.uint8 or image.ndim != 2 or image.size == 0:
        raise ValueError(f"image must be 2-D uint8 and not empty, got {image.dtype} {image.shape}")
    return _in_one_block(image)


def checked_corners(corners: Integers) -> Integers:
    """`corners`, rows of (x, y), in one block of memory."""
    if corners.dtype != np.int64 or corners.ndim != 2 or corners.shape[1] != 2:
        raise ValueError(f"corners must be int64 (n, 2), got {corners.dtype} {corners.shape}")
    return _in_one_block(corners)


def _in_one_block(array: _Array) -> _Array:
    # Numba compiles again for read-only arrays, so those are copied too.
    flags = array.flags
    return array if flags.c_contiguous and flags.writeable else array.copy()
