"""The YuNet detector (Wu, Peng and Yu, 2023), on regions of any size."""

from pathlib import Path

import numpy as np
import onnx

from doorward.faces.detector import Detection, strongest
from doorward.faces.runtime import open_session
from doorward.media.box import Box
from doorward.media.picture import Picture

STRIDES = (8, 16, 32)
OUTPUTS = [f"{part}_{stride}" for stride in STRIDES for part in ("cls", "obj", "bbox", "kps")]
SMALLEST_FACE, LARGEST_FACE = 12, 330  # In the network's own pixels.
CLOSE_FACE = 56  # The width at which its points are steadiest.
LEAST_CONFIDENCE = 0.55


class YuNet:
    def __init__(self, model: Path) -> None:
        self._session = open_session(_with_free_size(model))

    def detect(self, picture: Picture, region: Box, min_face: float) -> list[Detection]:
        scale = SMALLEST_FACE / min_face
        found = self._run(picture, region, scale)
        if scale * min(region.width, region.height) > LARGEST_FACE:
            found = strongest(found + self.detect(picture, region, 6 * min_face))
        return found

    def refine(self, picture: Picture, detection: Detection) -> Detection | None:
        box = detection.box
        side = max(box.width, 0.8 * box.height)
        region = Box.around(*box.centre, side * 96 / CLOSE_FACE, side * 128 / CLOSE_FACE)
        found = self._run(picture, region.intersection(picture.bounds), 96 / region.width)
        best = max(found, key=lambda other: other.box.overlap(box), default=None)
        return best if best and best.box.overlap(box) > 0.3 else None

    def _run(self, picture: Picture, region: Box, scale: float) -> list[Detection]:
        width, height = int(region.width * scale), int(region.height * scale)
        if min(width, height) < SMALLEST_FACE:
            return []
        batch = np.zeros((1, 3, -(-height // 32) * 32, -(-width // 32) * 32), np.float32)
        rgb = picture.colour(region, (width, height))
        batch[0, :, :height, :width] = rgb.transpose(2, 0, 1)[::-1]
        outputs = self._session.run(OUTPUTS, {"input": batch})
        origin = np.array([region.x, region.y])
        to_picture = np.array([region.width / width, region.height / height])
        found = []
        for level, stride in enumerate(STRIDES):
            is_face, is_object, boxes, points = (out[0] for out in outputs[4 * level :][:4])
            squared = (is_face * is_object)[:, 0]
            for anchor in np.flatnonzero(squared > LEAST_CONFIDENCE**2):
                cell = np.array(divmod(anchor, batch.shape[3] // stride)[::-1])
                step = stride * to_picture
                centre = origin + (cell + boxes[anchor, :2]) * step
                box = Box.around(*centre, *np.exp(boxes[anchor, 2:]) * step)
                marks = origin + (cell + points[anchor].reshape(5, 2)) * step
                found.append(Detection(box, float(np.sqrt(squared[anchor])), marks @ [1, 1j]))
        return strongest(found)


def _with_free_size(path: Path) -> bytes:
    """The published model takes only 640 × 640, though its layers suit any multiple of 32."""
    model = onnx.load(path)
    _, _, height, width = model.graph.input[0].type.tensor_type.shape.dim
    height.dim_param, width.dim_param = "height", "width"
    del model.graph.value_info[:]
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    return bytes(model.SerializeToString())
