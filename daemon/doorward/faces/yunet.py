"""The YuNet detector (Wu, Peng and Yu, 2023), on regions of any size."""

import math
from pathlib import Path

import numpy as np

from doorward.faces.detector import Detection, strongest
from doorward.faces.runtime import open_session, parse_model
from doorward.media.box import Box
from doorward.media.picture import Picture

STRIDES = (8, 16, 32)
OUTPUTS = [f"{part}_{stride}" for stride in STRIDES for part in ("cls", "obj", "bbox", "kps")]
SMALLEST_FACE, LARGEST_FACE = 12, 330  # In the network's own pixels.
CLOSE_FACE = 40  # Wide enough for its points to start the landmark regressor well.
# The least confidence. At the smallest size it is low even for plain faces, so a first look only
# proposes, and a close one confirms.
EAGER, PROPOSED, CONFIRMED = 0.15, 0.3, 0.55


class YuNet:
    def __init__(self, model: Path) -> None:
        self._session = open_session(_with_free_size(model))

    def detect(
        self, picture: Picture, region: Box, min_face: float, *, eager: bool = False
    ) -> list[Detection]:
        scale = SMALLEST_FACE / min_face
        found = self._run(picture, region, scale, EAGER if eager else PROPOSED)
        if scale * min(region.width, region.height) > LARGEST_FACE:
            found = strongest(found + self.detect(picture, region, 6 * min_face))
        return found

    def refine(self, picture: Picture, detection: Detection) -> Detection | None:
        box = detection.box
        side = max(box.width, 0.8 * box.height)
        region = Box.around(*box.centre, side * 64 / CLOSE_FACE, side * 96 / CLOSE_FACE)
        found = self._run(
            picture, region.intersection(picture.bounds), 64 / region.width, CONFIRMED
        )
        best = max(found, key=lambda other: other.box.overlap(box), default=None)
        return best if best and best.box.overlap(box) > 0.3 else None

    def _run(self, picture: Picture, region: Box, scale: float, least: float) -> list[Detection]:
        width, height = int(region.width * scale), int(region.height * scale)
        if min(width, height) < SMALLEST_FACE:
            return []
        batch = np.zeros((1, 3, -(-height // 32) * 32, -(-width // 32) * 32), np.float32)
        rgb = picture.colour(region, (width, height))
        batch[0, :, :height, :width] = rgb.transpose(2, 0, 1)[::-1]
        outputs = self._session.run(OUTPUTS, {"input": batch})
        found: list[Detection] = []
        for level, stride in enumerate(STRIDES):
            is_face, is_object, boxes, points = outputs[4 * level : 4 * level + 4]
            squared = (is_face * is_object).ravel()
            [anchors] = (squared > least**2).nonzero()
            if not len(anchors):
                continue
            x_step, y_step = stride * region.width / width, stride * region.height / height
            offsets = points[0, anchors].reshape(-1, 5, 2) @ (x_step, 1j * y_step)
            for anchor, square, (dx, dy, log_width, log_height), marks in zip(
                anchors.tolist(),
                squared[anchors].tolist(),
                boxes[0, anchors].tolist(),
                offsets,
                strict=True,
            ):
                row, column = divmod(anchor, batch.shape[3] // stride)
                x, y = region.x + column * x_step, region.y + row * y_step
                size = math.exp(log_width) * x_step, math.exp(log_height) * y_step
                box = Box.around(x + dx * x_step, y + dy * y_step, *size)
                found.append(Detection(box, math.sqrt(square), marks + complex(x, y)))
        return strongest(found)


def _with_free_size(path: Path) -> bytes:
    """The published model takes only 640 × 640, though its layers suit any multiple of 32."""
    model = parse_model(path.read_bytes())
    _, _, height, width = model.graph.input[0].type.tensor_type.shape.dim
    height.dim_param, width.dim_param = "height", "width"
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    return bytes(model.SerializeToString())
