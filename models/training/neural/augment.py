"""Geometry and colour for whole batches, on the training device."""

import torch
from torch import Tensor
from torch.nn import functional

from platewatch.pipeline.neural.inputs import PlateView


class Dice:
    """A random number for each sample of a batch, shaped to broadcast over its images."""

    def __init__(self, batch: Tensor, dimensions: int = 4) -> None:
        self._shape, self._device = (len(batch), *[1] * (dimensions - 1)), batch.device

    def uniform(self, low: float | Tensor = 0, high: float | Tensor = 1) -> Tensor:
        return low + (high - low) * torch.rand(self._shape, device=self._device)

    def normal(self, deviation: float = 1) -> Tensor:
        return deviation * torch.randn(self._shape, device=self._device)

    def chance(self, of_true: float | Tensor) -> Tensor:
        return self.uniform() < of_true


def as_floats(images: Tensor) -> Tensor:
    return images.permute(0, 3, 1, 2).float()


def recoloured(images: Tensor) -> Tensor:
    """A fresh tone, saturation and grain each time that a sample is used."""
    dice, grey = Dice(images), images.mean(dim=1, keepdim=True)
    saturation = (1 + dice.normal(0.3)).clamp(0, 1.5) * dice.chance(0.9)
    tones = (grey.lerp(images, saturation).clamp(min=0) / 255) ** dice.normal(0.15).exp()
    gain = (torch.randn_like(images[..., :1, :1]) * 0.04 + dice.normal(0.1)).exp()
    grained = tones * gain * 255 + torch.randn_like(grey) * dice.normal(1.2).relu()
    return grained.clamp(0, 255).contiguous(memory_format=torch.channels_last)


def look(images: Tensor, view: PlateView, corners: Tensor, frames: Tensor) -> Tensor:
    """`PlateView.of` for a batch. Each picture ends at its frame, given as two corners."""
    across, down = (
        ((torch.arange(side, device=images.device) + 0.5) / side - margin) / (1 - 2 * margin)
        for side, margin in zip(view.size, view.margin, strict=True)
    )
    places = torch.stack(torch.meshgrid(across, down, indexing="xy"), dim=2)
    pixels = project(places.view(1, -1, 2), homographies(corners)).nan_to_num()
    x, y = pixels.clamp(frames[:, :1] + 0.5, frames[:, 1:] - 0.5).unbind(dim=2)
    grid = torch.stack([x / images.shape[3], y / images.shape[2]], dim=2) * 2 - 1
    grid = grid.view(-1, *places.shape)
    views = functional.grid_sample(images, grid, padding_mode="border", align_corners=False)
    return views.contiguous(memory_format=torch.channels_last)


def homographies(corners: Tensor) -> Tensor:
    """From the unit square to each quadrilateral."""
    first, second, third, fourth = corners.unbind(dim=1)
    right, bottom, excess = second - third, fourth - third, first - second + third - fourth

    def cross(one: Tensor, other: Tensor) -> Tensor:
        return one[:, :1] * other[:, 1:] - one[:, 1:] * other[:, :1]

    area = cross(right, bottom).clamp(max=-1e-3)
    g, h = cross(excess, bottom) / area, cross(right, excess) / area
    columns = [(second * (1 + g) - first, g), (fourth * (1 + h) - first, h), (first, g * 0 + 1)]
    return torch.stack([torch.cat(column, dim=1) for column in columns], dim=2)


def inverted(matrices: Tensor) -> Tensor:
    first, second, third = matrices.unbind(dim=2)
    rows = [second.cross(third, dim=1), third.cross(first, dim=1), first.cross(second, dim=1)]
    return torch.stack(rows, dim=1) / (rows[0] * first).sum(dim=1)[:, None, None]


def project(points: Tensor, matrices: Tensor) -> Tensor:
    x, y = points[..., :1], points[..., 1:]
    columns = matrices[:, None]
    projected = columns[..., 0] * x + columns[..., 1] * y + columns[..., 2]
    return projected[..., :2] / projected[..., 2:].clamp(min=0.05)


def rectangles(left: Tensor, top: Tensor, right: Tensor, bottom: Tensor) -> Tensor:
    sides = [left, top, right, top, right, bottom, left, bottom]
    return torch.stack([side.flatten() for side in sides], dim=1).view(-1, 4, 2)


def bounds(corners: Tensor) -> Tensor:
    """The top left and the bottom right of the box around each quadrilateral."""
    return torch.stack([corners.amin(dim=1), corners.amax(dim=1)], dim=1)


def corners_of(boxes: Tensor) -> Tensor:
    return rectangles(*boxes.flatten(1).unbind(dim=1))


def shaken(corners: Tensor, across: float, down: float, skew: float) -> Tensor:
    """Move each side by a share of the plate's size, and each corner by `skew` of that."""
    sides = rectangles(*torch.randn_like(corners[..., 0]).unbind(dim=1))
    shifts = (sides + skew * torch.randn_like(corners)).clamp(-2.5, 2.5)
    shifts = shifts * Dice(corners, 3).uniform(0, 1.3)
    width, height = corners[:, 1:2] - corners[:, :1], corners[:, 3:] - corners[:, :1]
    return corners + shifts[..., :1] * across * width + shifts[..., 1:] * down * height
