"""Makes a good photo look like a security camera's."""

from dataclasses import replace
from typing import cast

import cv2
import numpy as np

from doorward.arrays import Pixels
from doorward.faces.shape import NOSE_TIP
from doorward.media.picture import Photo
from doorward.training.examples import Example


def degraded(example: Example, rng: np.random.Generator, smallest_face: int = 32) -> Example:
    """A shrunk, turned, blurred, badly lit, noisy and compressed copy."""
    width = np.exp(rng.uniform(np.log(smallest_face), np.log(90)))
    example = _turned(example.scaled(min(width / example.box.width, 1)), rng)
    pixels = cv2.GaussianBlur(example.photo.pixels, (0, 0), rng.uniform(0.3, 0.4 + width / 90))
    tone = 255 * rng.uniform(0.35, 1.2) * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.25))
    lit = cv2.LUT(pixels, tone.astype(np.float32)) * _side_light(example, rng)
    lit += rng.standard_normal((*lit.shape[:2], 1), np.float32) * rng.uniform(0, 4)
    _, jpeg = cv2.imencode(
        ".jpg",
        lit.clip(0, 255).astype(np.uint8),
        [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(45, 95))],
    )
    return replace(example, photo=Photo(cast(Pixels, cv2.imdecode(jpeg, cv2.IMREAD_COLOR))))


def _turned(example: Example, rng: np.random.Generator) -> Example:
    """Mimic a turn or a nod: nearer parts of the face move further than the rest."""
    width, bounds = example.box.width, example.photo.bounds
    centre, nose = complex(example.landmarks.mean()), complex(example.landmarks[NOSE_TIP])
    sway = complex(*rng.uniform(-0.16, 0.16, 2)) * width
    squash = rng.uniform(-0.06, 0.1)

    def moved(points: np.ndarray) -> np.ndarray:
        depth = np.exp(-(np.abs(points - centre) ** 2) / (0.35 * width**2))
        depth += 0.25 * np.exp(-(np.abs(points - nose) ** 2) / (0.03 * width**2))
        return np.asarray(depth * sway - 1j * squash * (points - centre).imag)

    y, x = np.ogrid[: bounds.height, : bounds.width]
    grid = (x + 1j * y).astype(np.complex64)
    sources = (grid - moved(grid)).astype(np.complex64)
    pixels = cv2.remap(
        example.photo.pixels,
        sources.real.copy(),
        sources.imag.copy(),
        cv2.INTER_LINEAR,
        borderMode=cv2.BORDER_REPLICATE,
    )
    landmarks = example.landmarks
    for _ in range(6):  # Invert the map by fixed-point steps.
        landmarks = example.landmarks + moved(landmarks)
    return Example(example.person, Photo(cast(Pixels, pixels)), landmarks)


def _side_light(example: Example, rng: np.random.Generator) -> np.ndarray:
    """A gain (h, w, 1) that rises across the face in some direction."""
    box, bounds = example.box, example.photo.bounds
    y, x = np.ogrid[: bounds.height, : bounds.width]
    across, down = rng.normal(0, [3, 1.5]) / box.width
    slope = (across * (x - box.centre[0])).astype(np.float32)
    slope = slope + (down * (y - box.centre[1])).astype(np.float32)
    return np.asarray(1 + rng.uniform(0, 0.6) * np.tanh(slope))[..., None]
