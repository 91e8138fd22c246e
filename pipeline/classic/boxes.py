"""Many boxes at once, as rows of centre x, centre y, width and height."""

import cv2
import numpy as np

from pipeline.geometry import Box, Floats

LARGEST_SHIFT = 1.0


def as_row(box: Box) -> tuple[float, float, float, float]:
    return (*box.centre, box.width, box.height)


def as_box(row: Floats) -> Box:
    x, y, width, height = row.tolist()
    return Box(x - width / 2, y - height / 2, width, height)


def shifted(boxes: Floats, shifts: Floats) -> Floats:
    """Move by a share of each box's size, and grow by a logarithm."""
    shifts = shifts.clip(-LARGEST_SHIFT, LARGEST_SHIFT)
    centres, sizes = boxes[:, :2], boxes[:, 2:]
    return np.hstack([centres + shifts[:, :2] * sizes, sizes * np.exp(shifts[:, 2:])])


def shifts_between(boxes: Floats, goals: Floats) -> Floats:
    sizes = boxes[:, 2:]
    return np.hstack([(goals[:, :2] - boxes[:, :2]) / sizes, np.log(goals[:, 2:] / sizes)])


def best_apart(boxes: Floats, scores: Floats, most_iou: float, count: int) -> Floats:
    """The indices of the best boxes, leaving out any that overlap a better one."""
    contenders = np.argsort(-scores)[: 4 * count]
    corner_first = np.hstack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]])[contenders]
    ranks = list(range(len(contenders), 0, -1))
    kept = cv2.dnn.NMSBoxes(corner_first.tolist(), ranks, 0, most_iou)
    return contenders[list(kept[:count])]
