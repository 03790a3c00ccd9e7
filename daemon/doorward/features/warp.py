"""The piecewise-affine warp, which moves each triangle of landmarks by its own affine map."""

import math

import numpy as np
from numba import njit
from scipy.spatial import Delaunay

from doorward.arrays import Flags, Integers, Pixels, Points
from doorward.media.picture import Size

_SEAM = 1e-9  # Rounding must not drop a pixel that lies on the edge between two triangles.


def triangulate(points: Points) -> Integers:
    """Delaunay's triangles (t, 3), as indices into `points`."""
    return np.asarray(Delaunay(np.column_stack([points.real, points.imag])).simplices, np.int64)


def warp(image: Pixels, source: Points, target: Points, triangles: Integers, size: Size) -> Pixels:
    """A picture of `size` that shows at each `target` point what `image` has at its `source`.

    `image` is grey (h, w) or colour (h, w, c). It is sampled bilinearly, with its edges repeated
    outward. Pixels in no triangle are black, and where triangles fold over, the later one shows.
    """
    if image.dtype != np.uint8 or image.ndim not in (2, 3) or image.size == 0:
        raise ValueError(f"image must be uint8 and not empty, got {image.dtype} {image.shape}")
    if source.ndim != 1 or source.shape != target.shape or triangles.shape[1:] != (3,):
        raise ValueError(
            "source, target and triangles must be (n,), (n,) and (t, 3), got "
            f"{source.shape}, {target.shape} and {triangles.shape}"
        )
    # The kernel checks no bounds, and no comparison would hold a NaN within them.
    corners = np.array([source[triangles], target[triangles]], np.complex128)
    if not (abs(corners) < 1e9).all():
        raise ValueError("points must be finite, and within 1e9 pixels")
    planes = np.require(np.atleast_3d(image), requirements=["C", "W"])
    out = np.zeros((size[1], size[0], planes.shape[2]), np.uint8)
    _warp(planes, corners[0], corners[1], out)
    return out.reshape(size[1], size[0], *image.shape[2:])


def covered(target: Points, triangles: Integers, size: Size) -> Flags:
    """Which pixels (h, w) a warp to `target` fills."""
    return warp(np.ones((1, 1), np.uint8), target, target, triangles, size).astype(bool)


@njit(inline="always")
def _cross(left: complex, right: complex) -> float:
    return left.real * right.imag - left.imag * right.real


@njit(cache=True, nogil=True)
def _warp(image: Pixels, sources: Points, targets: Points, out: Pixels) -> None:
    last_y, last_x = image.shape[0] - 1, image.shape[1] - 1
    for triangle in range(len(targets)):
        a, b, c = targets[triangle]
        origin, to_b, to_c = sources[triangle]
        area = _cross(b - a, c - a)
        if abs(area) < _SEAM:
            continue
        across, down = (c - a) / area, (b - a) / area
        left = max(math.floor(min(a.real, b.real, c.real)), 0)
        right = min(math.ceil(max(a.real, b.real, c.real)), out.shape[1] - 1)
        top = max(math.floor(min(a.imag, b.imag, c.imag)), 0)
        bottom = min(math.ceil(max(a.imag, b.imag, c.imag)), out.shape[0] - 1)
        for y in range(top, bottom + 1):
            for x in range(left, right + 1):
                offset = complex(x, y) - a
                u, v = _cross(offset, across), _cross(down, offset)  # It is u(b - a) + v(c - a).
                if u < -_SEAM or v < -_SEAM or u + v > 1 + _SEAM:
                    continue
                place = origin + u * (to_b - origin) + v * (to_c - origin)
                from_x, from_y = min(max(place.real, 0), last_x), min(max(place.imag, 0), last_y)
                x0, y0 = int(from_x), int(from_y)
                x1, y1 = min(x0 + 1, last_x), min(y0 + 1, last_y)
                dx, dy = from_x - x0, from_y - y0
                for plane in range(image.shape[2]):
                    upper = (1 - dx) * image[y0, x0, plane] + dx * image[y0, x1, plane]
                    lower = (1 - dx) * image[y1, x0, plane] + dx * image[y1, x1, plane]
                    out[y, x, plane] = int((1 - dy) * upper + dy * lower + 0.5)
