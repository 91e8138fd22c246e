"""`platewatch.pipeline.geometry.rectify` for whole batches, on the training device."""

import torch
from torch import Tensor
from torch.nn import functional

from platewatch.models.training.neural.networks import plate_corners_in
from platewatch.pipeline.neural.inputs import PlateView


def homographies(view: PlateView, corners: Tensor) -> Tensor:
    """From the view's pixels to each image's."""
    x, y = plate_corners_in(view, corners).expand_as(corners).unbind(dim=2)
    u, v = corners.unbind(dim=2)
    one, zero = torch.ones_like(u), torch.zeros_like(u)
    for_u = torch.stack([x, y, one, zero, zero, zero, -u * x, -u * y], dim=2)
    for_v = torch.stack([zero, zero, zero, x, y, one, -v * x, -v * y], dim=2)
    solution, _ = torch.linalg.solve_ex(torch.cat([for_u, for_v], dim=1), torch.cat([u, v], dim=1))
    return torch.cat([solution, one[:, :1]], dim=1).view(-1, 3, 3).nan_to_num()


def project(points: Tensor, matrices: Tensor) -> Tensor:
    x, y = points[..., :1], points[..., 1:]
    columns = matrices[:, None]
    projected = columns[..., 0] * x + columns[..., 1] * y + columns[..., 2]
    return projected[..., :2] / projected[..., 2:].clamp(min=0.05)


def look(images: Tensor, view: PlateView, matrices: Tensor) -> Tensor:
    across, down = (torch.arange(side, device=images.device) + 0.5 for side in view.size)
    pixels = torch.stack(torch.meshgrid(across, down, indexing="xy"), dim=2)
    x, y = project(pixels.view(1, -1, 2), matrices).unbind(dim=2)
    grid = torch.stack([x / images.shape[3], y / images.shape[2]], dim=2) * 2 - 1
    grid = grid.view(-1, *pixels.shape)
    return functional.grid_sample(images, grid, padding_mode="border", align_corners=False)


def boxes_around(corners: Tensor) -> Tensor:
    (left, top), (right, bottom) = corners.amin(dim=1).unbind(1), corners.amax(dim=1).unbind(1)
    return torch.stack([left, top, right, top, right, bottom, left, bottom], dim=1).view(-1, 4, 2)


def side_lengths(corners: Tensor) -> Tensor:
    """Each plate's width and height, shaped to scale its corners."""
    sides = (corners - corners.roll(-1, dims=1)).square().sum(dim=2).sqrt()
    return sides.view(-1, 2, 2).mean(dim=1, keepdim=True).clamp(min=4)


def shaken(corners: Tensor, across: float, down: float, skew: float) -> Tensor:
    """Move each side by a share of the plate's size, and each corner by `skew` of that."""
    left, top, right, bottom = torch.randn_like(corners[..., 0]).unbind(dim=1)
    sides = torch.stack([left, top, right, top, right, bottom, left, bottom], dim=1).view(-1, 4, 2)
    x, y = (sides + skew * torch.randn_like(corners)).clamp(-2.5, 2.5).unbind(dim=2)
    strength = torch.rand_like(corners[:, :1, :1]) * 1.3
    return corners + torch.stack([x * across, y * down], dim=2) * side_lengths(corners) * strength


def recoloured(images: Tensor) -> Tensor:
    """A fresh tone, saturation and grain each time that a sample is replayed."""

    def normal(channels: int = 1) -> Tensor:
        return torch.randn(len(images), channels, 1, 1, device=images.device)

    grey = images.mean(dim=1, keepdim=True)
    saturation = (1 + 0.3 * normal()).clamp(0, 1.5) * (normal() < 1.3)
    tinted = (grey + (images - grey) * saturation).clamp(min=0) / 255
    toned = tinted ** (0.15 * normal()).exp() * (0.04 * normal(3) + 0.1 * normal()).exp()
    grained = toned * 255 + torch.randn_like(grey) * normal().clamp(min=0) * 1.5
    return grained.clamp(0, 255).contiguous(memory_format=torch.channels_last)


def as_floats(images: Tensor) -> Tensor:
    return images.permute(0, 3, 1, 2).float()
