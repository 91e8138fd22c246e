"""What the networks are asked to learn from a batch."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from platewatch.models.training.neural import augment
from platewatch.models.training.neural.augment import Dice, bounds, corners_of, project, shaken
from platewatch.models.training.neural.networks import (
    BLANK,
    STEPS_PER_ROW,
    FinderNetwork,
    Network,
    ReaderNetwork,
    RefinerNetwork,
    Steps,
)
from platewatch.pipeline.neural.inputs import CELL_PX, READER_VIEW, REFINER_VIEW

Batch = dict[str, Tensor]
Losses = dict[str, Tensor]

FINDABLE_WIDTHS_PX = (13, 175)
TIGHT_CROP_CHANCE = 0.24
LOOSE_CROP_CHANCE = 0.08
CUT_OFF_CHANCE = 0.04
FRAGMENT_CHANCE = 0.02


def networks_of(losses: Sequence[nn.Module]) -> dict[str, Network]:
    """By the names of their files."""
    children = (child for loss in losses for child in loss.named_children())
    return {name: network for name, network in children if isinstance(network, Network)}


class FinderLoss(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.finder = FinderNetwork()

    def forward(self, batch: Batch) -> Losses:
        logits, outlines = _run(self.finder, augment.recoloured(augment.as_floats(batch["image"])))
        is_plate, is_counted, is_near, wanted = _cell_targets(batch["corners"] / CELL_PX, logits)
        errors = functional.binary_cross_entropy_with_logits(logits, is_plate, reduction="none")
        # Focal weights: the many easy cells must not drown the few hard ones.
        weights = (logits.sigmoid() - is_plate).abs() * is_counted
        misses, sizes = (outlines - wanted).abs(), wanted[:, 2:4].exp().clamp(min=0.7)
        miss = (2 * misses[:, :2] / sizes + misses[:, 2:4]).sum(1) + 2 * misses[:, 4] + misses[:, 5]
        return {
            "found": (errors * weights).sum() / is_plate.sum().clamp(min=1),
            "outline": _mean(miss, is_near),
        }


def _cell_targets(corners: Tensor, like: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """Cells near a plate's centre should find it. Its other cells may do as they like."""
    rows, columns = like.shape[1:]
    first, second, third, fourth = corners[..., None, None].unbind(dim=2)
    x, y = ((first + second + third + fourth) / 4).unbind(dim=2)
    along_x, along_y = ((second + third - first - fourth) / 2).unbind(dim=2)
    down_x, down_y = ((third + fourth - first - second) / 2).unbind(dim=2)
    width = along_x.hypot(along_y).clamp(min=0.05)
    height = ((along_x * down_y - along_y * down_x) / width).clamp(min=0.05)
    slant = ((along_x * down_x + along_y * down_y) / width / height).clamp(-1, 1)
    dx = x - 0.5 - torch.arange(columns, device=like.device)
    dy = y - 0.5 - torch.arange(rows, device=like.device)[:, None]
    distance = (dx.abs() / (width / 7).clamp(min=0.65)).maximum(
        dy.abs() / (height / 7).clamp(min=0.65)
    )
    narrowest, widest = (side / CELL_PX for side in FINDABLE_WIDTHS_PX)
    is_fair = (width > narrowest) & (width < widest)
    is_fair &= ((x - columns / 2).abs() < columns / 2 - width / 5) & (
        (y - rows / 2).abs() < rows / 2
    )
    reach_x, reach_y = along_x.abs() + down_x.abs(), along_y.abs() + down_y.abs()
    is_inside = (dx.abs() < reach_x / 2 + 0.5) & (dy.abs() < reach_y / 2 + 0.5)
    nearest, which = torch.where(is_fair, distance, 9).min(dim=1)
    is_free = (nearest < 1.6) | (is_inside & ~is_fair).any(dim=1)
    parts = dx, dy, width.log(), height.log(), along_y.atan2(along_x), slant
    wanted = torch.cat([part.expand_as(distance).gather(1, which[:, None]) for part in parts], 1)
    return (nearest < 1).float(), (nearest < 1) | ~is_free, nearest < 1.4, wanted


class ReaderLoss(nn.Module):
    """The reader learns beside the refiner, and so from the refiner's own errors."""

    def __init__(self, alphabet: str) -> None:
        super().__init__()
        self.refiner = RefinerNetwork()
        self.reader = ReaderNetwork(alphabet)

    def forward(self, batch: Batch) -> Losses:
        images, batch = augment.as_floats(batch["image"]), _cropped(batch)
        found, losses = self._refine(images, batch)
        outline, is_fragment = _reader_outlines(found.detach(), batch)
        view = augment.look(images, READER_VIEW, outline, batch["frame"])
        steps = _run(self.reader, augment.recoloured(view))
        is_whole = batch["is_whole"] & ~is_fragment
        has_text = (batch["length"] > 0) & is_whole
        misjudged = functional.binary_cross_entropy_with_logits(
            steps.whole, is_whole.float(), reduction="none"
        )
        return losses | {
            "text": _mean(_misread(steps, batch), has_text) / 2,
            "place": _mean(_misplaced(steps, outline, batch), has_text) / 3,
            "gaps": _mean(_misspaced(steps, batch), has_text) / 10,
            "whole": _mean(misjudged, has_text | ~is_whole),  # an unread plate may be blank
        }

    def _refine(self, images: Tensor, batch: Batch) -> tuple[Tensor, Losses]:
        truth, weight = batch["corners"], batch["corner_weight"]
        rough = _either(0.8, shaken(truth, 0.07, 0.15, 0.5), shaken(_boxed(truth), 0.06, 0.1, 0))
        rough = _either(0.15, _overreaching(truth), rough)
        rough = _either(0.7 * batch["is_crop"], corners_of(batch["frame"]), rough)
        outline = _either(0.65, rough, shaken(truth, 0.03, 0.06, 0.6))
        view = augment.look(images, REFINER_VIEW, outline, batch["frame"])
        in_view, logit = _run(self.refiner, augment.recoloured(view))
        origin, end = self.refiner.outline[0], self.refiner.outline[2]
        found = project((in_view - origin) / (end - origin), augment.homographies(outline))
        size = _side_lengths(truth)
        corner_error = ((found - truth).abs() / size).clamp(max=2).mean(dim=(1, 2))
        box_error = ((_boxed(found) - truth).abs() / size).clamp(max=2).mean(dim=(1, 2))
        has_only_box = (weight == 0) & batch["is_whole"]
        return found, {
            "corners": 10 * (corner_error * weight + 0.2 * box_error * has_only_box).mean(),
            "plate": functional.binary_cross_entropy_with_logits(logit, batch["is_plate"].float()),
        }


def _cropped(batch: Batch) -> Batch:
    """Some pictures are only the plate, tight or loose, and some have lost part of its number."""
    dice, to_image = Dice(batch["image"], 1), augment.homographies(batch["corners"])
    left, top, right, bottom = batch["lettering"].unbind(dim=1)
    is_tight, is_loose = dice.chance(TIGHT_CROP_CHANCE), dice.chance(LOOSE_CROP_CHANCE)
    closeness = dice.uniform(0, 1.3)

    def inset(most: Tensor, slack: float) -> Tensor:
        tight = -slack + (most + slack) * (closeness + dice.normal(0.25)).clamp(0, 1.03)
        return torch.where(is_tight, tight, -slack * dice.uniform(0, 4))

    sides = (
        inset(left, 0.06),
        inset(top, 0.15),
        1 - inset(1 - right, 0.06),
        1 - inset(1 - bottom, 0.15),
    )
    crop = bounds(project(augment.rectangles(*sides), to_image))
    is_cut = dice.chance(CUT_OFF_CHANCE) & batch["is_plate"] & ~is_tight & ~is_loose
    on_left, cut = _cuts(batch)
    cut_x = project(torch.stack([cut, cut * 0 + 0.5], dim=1)[:, None], to_image)[:, 0, 0]
    is_crop = is_tight | is_loose
    frame = batch["frame"]
    inner = torch.stack([frame[:, 0].maximum(crop[:, 0]), frame[:, 1].minimum(crop[:, 1])], dim=1)
    x0, y0, x1, y1 = torch.where(is_crop[:, None, None], inner, frame).flatten(1).unbind(dim=1)
    x0, x1 = torch.where(is_cut & on_left, cut_x, x0), torch.where(is_cut & ~on_left, cut_x, x1)
    return batch | {
        "frame": torch.stack([x0, y0, x1, y1], dim=1).view(-1, 2, 2),
        "is_crop": is_crop | (batch["is_crop"] & ~is_cut),
        "is_whole": batch["is_whole"] & ~is_cut,
        "corner_weight": batch["corner_weight"] * torch.where(is_cut, 0.3, 1),
    }


def _overreaching(corners: Tensor) -> Tensor:
    """An outline that takes in what lies to one side of the plate, as the finder's may."""
    dice = Dice(corners, 1)
    across, down = dice.chance(0.25) * dice.uniform(-0.4, 0.4), dice.uniform(-0.9, 0.9)
    sides = across.clamp(max=0), down.clamp(max=0), 1 + across.relu(), 1 + down.relu()
    return shaken(
        project(augment.rectangles(*sides), augment.homographies(corners)), 0.04, 0.08, 0.5
    )


def _cuts(batch: Batch) -> tuple[Tensor, Tensor]:
    """Which end of each number is lost, and where across the plate that part ends."""
    dice, (left, _, right, _) = Dice(batch["image"], 1), batch["lettering"].unbind(dim=1)
    least = torch.where(batch["has_centres"], 0.1, 0.2)
    lost, on_left = dice.uniform(least, 0.55) * (right - left), dice.chance(0.5)
    return on_left, torch.where(on_left, left + lost, right - lost)


def _reader_outlines(found: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """Outlines as recognition gives them, and which of them leave out an end of the number."""
    truth, dice = batch["corners"], Dice(found, 1)
    size, frame = _side_lengths(truth), corners_of(batch["frame"])

    def is_close(outline: Tensor, share: float) -> Tensor:
        allowed = share * (size * size[..., :1]).sqrt()  # a larger share of the height
        return ((outline - truth).abs() < allowed).flatten(1).all(dim=1)

    outline = _either(0.15 * is_close(_boxed(truth), 0.3), _boxed(truth), truth)
    outline = _either(0.6 * is_close(found, 0.1), found, outline)
    outline = shaken(outline, 0.015, 0.04, skew=0.7)
    outline = _either(0.35 * (batch["is_crop"] & is_close(frame, 0.35)), frame, outline)
    on_left, cut = _cuts(batch)
    left, right = torch.where(on_left, cut + 0.05, 0), torch.where(on_left, 1, cut - 0.05)
    part = project(
        augment.rectangles(left, cut * 0, right, cut * 0 + 1), augment.homographies(truth)
    )
    is_fragment = dice.chance(FRAGMENT_CHANCE)
    return torch.where(is_fragment[:, None, None], part, outline), is_fragment


def _misread(steps: Steps, batch: Batch) -> Tensor:
    """Each row must be read in its own steps. Left free, the reader crams both into one."""
    chances, text, length = steps.characters.log_softmax(dim=2), batch["text"], batch["length"]
    upper_steps, main_steps = chances.chunk(2, dim=1)
    upper_length = batch["upper_length"]
    places = torch.arange(text.shape[1], device=text.device) + upper_length[:, None]
    upper = _ctc_loss(upper_steps, text, upper_length)
    main = _ctc_loss(main_steps, text.gather(1, places % text.shape[1]), length - upper_length)
    is_real = ~batch["has_centres"]  # nobody labels rows
    either = _ctc_loss(chances[is_real], text[is_real], length[is_real]) if is_real.any() else main
    return (upper + main).masked_scatter(is_real, either)


def _ctc_loss(steps: Tensor, text: Tensor, length: Tensor) -> Tensor:
    step_counts = torch.full_like(length, steps.shape[1])
    return functional.ctc_loss(
        steps.transpose(0, 1), text, step_counts, length, BLANK, "none", zero_infinity=True
    )


def _misplaced(steps: Steps, outline: Tensor, batch: Batch) -> Tensor:
    """An upper row's character must be read in its own column, and a stack on either side of its.

    CTC alone crowds an upper row into the first steps, where doubled letters run together, and is
    very slow to find room for two characters in one column.
    """
    across = project(batch["centres"], augment.inverted(augment.homographies(outline)))[..., 0]
    side = READER_VIEW.margin[0]
    columns = (side + across.nan_to_num() * (1 - 2 * side)) * STEPS_PER_ROW - 0.5
    places = torch.arange(columns.shape[1], device=columns.device)
    is_upper = places < batch["upper_length"][:, None]
    has_next = (places + 1 < batch["length"][:, None]) & batch["has_centres"][:, None]
    is_above = ((columns.roll(-1, dims=1) - columns).abs() < 0.7) & has_next & ~is_upper
    is_below = is_above.roll(1, dims=1)
    left = (columns + is_below.float() - is_above.float()).long().clamp(0, STEPS_PER_ROW - 2)
    first_step = left + STEPS_PER_ROW * ~is_upper
    chances = steps.characters.log_softmax(dim=2).flatten(1)
    own, following = (
        chances.gather(1, step * steps.characters.shape[2] + batch["text"])
        for step in (first_step, first_step + 1)
    )
    return -(own.maximum(following) * (is_upper | (is_above ^ is_below))).sum(dim=1)


def _misspaced(steps: Steps, batch: Batch) -> Tensor:
    """Judged at the step that reads each character, where the reader found as many as there are."""
    best = steps.characters.argmax(dim=2)
    begins = (best != BLANK) & (best != functional.pad(best, (1, -1), value=BLANK))
    places = (begins.cumsum(dim=1) - 1).clamp(0, batch["gaps"].shape[1] - 1)
    gaps = batch["gaps"].gather(1, places)
    errors = functional.binary_cross_entropy_with_logits(steps.gaps, gaps.relu(), reduction="none")
    return (errors * begins * (gaps >= 0)).sum(dim=1) * (begins.sum(dim=1) == batch["length"])


def _run(network: nn.Module, images: Tensor) -> Any:
    has_fast_halves = images.is_cuda or torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(images.device.type, torch.bfloat16, has_fast_halves):
        return network(images)


def _boxed(corners: Tensor) -> Tensor:
    return corners_of(bounds(corners))


def _side_lengths(corners: Tensor) -> Tensor:
    """Each plate's width and height, shaped to scale its corners."""
    sides = (corners - corners.roll(-1, dims=1)).square().sum(dim=2).sqrt()
    return sides.view(-1, 2, 2).mean(dim=1, keepdim=True).clamp(min=4)


def _either(chance: float | Tensor, first: Tensor, second: Tensor) -> Tensor:
    return torch.where(Dice(first, 1).chance(chance)[:, None, None], first, second)


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    return (values * counted).sum() / counted.sum().clamp(min=1)
