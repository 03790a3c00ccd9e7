"""A picture of the few features that set one subject apart, as the second paper draws them."""

import io
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from doorward.arrays import Integers, Pixels, Points
from doorward.encoding.raw import PixelFeatures, shape_features
from doorward.errors import DoorwardError
from doorward.faces.face import Face
from doorward.matching.sparse_models import entry_order

MOST_OTHERS = 200
COORDINATES = 52  # As many as the paper's shape models had on average.
PIXELS = (200, 500, 1000)

_MOST_PHOTOS = 8  # Of each person.
_ROWS = 200  # The others' photos, and the copies of all, are rationed to about this many.
_SHAKE = 0.008  # In face widths: about how well a landmark is placed.
_INK, _FAINT, _MARK, _OTHER_MARK = "#1c2430", "#5b6675", "#ff3d3d", "#00d0ff"


def draw_explanation(
    subject: Sequence[Face], others: Sequence[Sequence[Face]], mean_shape: Points
) -> bytes:
    """A PNG of the subject's sparse models, fitted against the first 200 of `others`.

    It is thread-safe, takes a few seconds and keeps nothing.
    """
    rivals = list(islice(filter(None, others), MOST_OTHERS))
    if not subject:
        raise DoorwardError("The subject has no photo with a usable face: add one.")
    if not rivals:
        raise DoorwardError(
            "A sparse model shows what sets a subject apart from the others, "
            "and nobody else is listed: enrol a second person."
        )
    faces, labels = _training_set(subject, rivals)
    pixels = PixelFeatures(mean_shape)
    shapes = np.array([shape_features(face.landmarks, mean_shape) for face in faces])
    coordinates = entry_order(shapes, labels, 1, COORDINATES)
    chosen = entry_order(np.array([pixels(face) for face in faces]), labels, 1, max(PIXELS))

    figure = Figure(figsize=(12, 4.3), dpi=110)
    panels = figure.subplots(1, 1 + len(PIXELS))
    figure.subplots_adjust(left=0.02, right=0.98, top=0.82, bottom=0.15, wspace=0.04)
    shown = max(subject, key=lambda face: face.quality.weight)
    _draw_landmarks(panels[0], *pixels.as_seen(shown), coordinates)
    flat = np.where(pixels.mask, pixels.picture(shown), np.uint8(255))
    for panel, count in zip(panels[1:], PIXELS, strict=True):
        y, x = np.argwhere(pixels.mask)[chosen[:count]].T
        _draw_face(panel, flat, f"First {len(x):,} pixels")
        panel.scatter(x, y, s=2.5, marker="s", color=_MARK, linewidths=0)
    _caption(figure, len(rivals))
    png = io.BytesIO()
    figure.savefig(png, format="png", metadata={"Software": None})
    return png.getvalue()


def _training_set(
    subject: Sequence[Face], others: Sequence[Sequence[Face]]
) -> tuple[list[Face], Integers]:
    """The faces to fit on, labelled 1 for the subject's and 0 for the rest.

    Among very few photos, a faint difference separates people as well as a bold one. Copies with
    shaken landmarks show the model which differences a slip in alignment would undo.
    """
    own = subject[:_MOST_PHOTOS]
    each = min(max(_ROWS // len(others), 1), _MOST_PHOTOS)
    faces = [*own, *(face for person in others for face in person[:each])]
    copies, rng = min(max(_ROWS // len(faces), 1), 16), np.random.default_rng(0)

    def shaken(face: Face) -> Face:
        slips = rng.normal(0, _SHAKE, 2 * len(face.landmarks)).view(np.complex128)
        return replace(face, landmarks=face.landmarks + face.pose.factor * slips)

    labels = np.tile(np.arange(len(faces)) < len(own), copies).astype(np.int64)
    return faces + [shaken(face) for face in faces * (copies - 1)], labels


def _draw_face(panel: Axes, picture: Pixels, title: str) -> None:
    panel.imshow(picture, cmap="gray", vmin=0, vmax=255)
    panel.set_title(title, fontsize=11, color=_INK)
    panel.set_axis_off()
    panel.autoscale(False)


def _draw_landmarks(panel: Axes, picture: Pixels, landmarks: Points, chosen: Integers) -> None:
    _draw_face(panel, picture, f"{len(chosen)} coordinates: × for x, ○ for y")
    across, down = (landmarks[chosen[chosen % 2 == axis] // 2] for axis in (0, 1))
    panel.scatter(landmarks.real, landmarks.imag, s=3, color="white", linewidths=0)
    panel.scatter(across.real, across.imag, s=30, marker="x", color=_MARK, linewidths=1.4)
    panel.scatter(down.real, down.imag, s=55, color="none", edgecolors=_OTHER_MARK, linewidths=1.4)


def _caption(figure: Figure, others: int) -> None:
    rest = "the one other" if others == 1 else f"{others} others"
    heading = f"The sparse model: what sets this subject apart from {rest}"
    figure.text(0.02, 0.93, heading, fontsize=14, weight="bold", color=_INK)
    figure.text(
        0.02,
        0.035,
        "These features were chosen by LARS-EN for this picture alone. They are not the reason "
        "for any alert:\nalerts are decided on the whole face's template.",
        fontsize=10.5,
        color=_FAINT,
    )
