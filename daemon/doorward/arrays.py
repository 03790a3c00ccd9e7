"""Short names for the array types that cross rooms. Docstrings give the shapes."""

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]  # (h, w) grey or (h, w, 3) RGB, always full range.
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]
Points = NDArray[np.complex128]  # x + iy, so that a turn and a scaling are one product.
