"""Puts a flat picture into a scene, as a camera would see it."""

import math
from random import Random

import cv2
import numpy as np

from platewatch.pipeline.geometry import Box, Corners, Image, side_lengths


def random_pose(rng: Random, aspect: float, width_px: float) -> Corners:
    """The corners of a rectangle turned in space, about the origin and `width_px` across."""
    spread = rng.choice([0.3, 0.3, 1])
    yaw = max(-1.05, min(1.05, rng.gauss(0, 0.65 * spread)))
    pitch, roll = rng.gauss(0, 0.4 * spread), max(-0.55, min(0.55, rng.gauss(0, 0.22 * spread)))
    flat = np.column_stack([Box(-0.5, -0.5 / aspect, 1, 1 / aspect).corners, np.zeros(4)])
    turned = flat @ _turn(0, yaw, 0) @ _turn(max(-0.8, min(0.8, pitch)), 0, 0) @ _turn(0, 0, roll)
    seen = turned[:, :2] / (1 + turned[:, 2:] / rng.uniform(3, 20))
    corners: Corners = seen * width_px / np.ptp(seen[:, 0])
    return corners.astype(np.float32)


def paste(scene: Image, picture: Image, corners: Corners, mask: Image | None = None) -> None:
    """Draw `picture` into `scene` at `corners`, in place. `mask` is its opacity."""
    box = Box.around(corners)
    left, top = max(0, math.floor(box.x) - 1), max(0, math.floor(box.y) - 1)
    under = scene[top : max(0, math.ceil(box.bottom) + 1), left : max(0, math.ceil(box.right) + 1)]
    if not under.size:
        return
    opacity = np.full(picture.shape[:2], 255, np.uint8) if mask is None else mask
    layer = cv2.merge([picture, opacity])
    # Warping does not filter, so first shrink the picture to about its size in the scene.
    width, height = side_lengths(corners)
    while layer.shape[1] > 2.2 * width and layer.shape[0] > 2.2 * height > 4:
        layer = cv2.resize(layer, (layer.shape[1] // 2, layer.shape[0] // 2))
    if layer.shape[1] > 1.3 * width:
        layer = cv2.GaussianBlur(layer, (3, 3), 0.35 * layer.shape[1] / width)
    target = (corners - (left, top) - 0.5).astype(np.float32)
    matrix = cv2.getPerspectiveTransform(Box.of_image(layer).corners - 0.5, target)
    size = under.shape[1::-1]
    warped = cv2.warpPerspective(layer[..., :3], matrix, size, borderMode=cv2.BORDER_REPLICATE)
    cover = cv2.warpPerspective(layer[..., 3], matrix, size).astype(np.float32)
    under[:] = cv2.blendLinear(warped, under, cover, 255 - cover)


def bowed(scene: Image, corners: Corners, sag_px: float) -> Image:
    """A plate follows its bumper: its middle sags or rises, and its corners stay."""
    box = Box.around(corners)
    xs, ys = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in scene.shape[1::-1]))
    from_middle = np.clip((xs[0] - box.centre[0]) / (box.width / 2), -1.3, 1.3)
    ys -= sag_px * (1 - from_middle**2)
    return cv2.remap(scene, xs, ys, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _turn(pitch: float, yaw: float, roll: float) -> Corners:
    return cv2.Rodrigues(np.array([pitch, yaw, roll], float))[0]
