"""What the networks are asked to learn from a batch."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from platewatch.models.training.neural import views
from platewatch.models.training.neural.closeups import UNKNOWN
from platewatch.models.training.neural.networks import (
    STEPS_PER_ROW,
    FinderNetwork,
    ReaderNetwork,
    RefinerNetwork,
)
from platewatch.models.training.neural.patches import IGNORED
from platewatch.pipeline.neural.ctc import BLANK
from platewatch.pipeline.neural.inputs import READER_VIEW, REFINER_VIEW

Batch = dict[str, Tensor]
Losses = dict[str, Tensor]

FRAGMENT_CHANCE = 0.03


class Finding(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.finder = FinderNetwork()

    def forward(self, batch: Batch) -> Losses:
        images = views.recoloured(views.as_floats(batch["image"]))
        logits, boxes = _run(self.finder, images)
        is_plate, wanted = batch["is_plate"].clamp(min=0), batch["box"]
        errors = functional.binary_cross_entropy_with_logits(logits, is_plate, reduction="none")
        # Focal weights: the many easy cells must not drown the few hard ones.
        weights = (logits.sigmoid() - is_plate).abs() * (batch["is_plate"] != IGNORED)
        sizes = wanted[:, 2:].exp().clamp(min=0.7)
        misses = (boxes - wanted).abs() / torch.cat([sizes / 2, torch.ones_like(sizes)], dim=1)
        return {
            "found": (errors * weights).sum() / is_plate.sum().clamp(min=1),
            "box": _mean(misses.sum(dim=1), wanted.any(dim=1)),
        }


class Reading(nn.Module):
    """The reader learns beside the refiner, and so from the refiner's own errors."""

    def __init__(self) -> None:
        super().__init__()
        self.refiner = RefinerNetwork()
        self.reader = ReaderNetwork()

    def forward(self, batch: Batch) -> Losses:
        images = views.as_floats(batch["image"])
        found, refiner_losses = self._refine(images, batch)
        return refiner_losses | self._read(images, found.detach(), batch)

    def _refine(self, images: Tensor, batch: Batch) -> tuple[Tensor, Losses]:
        truth, weight = batch["corners"], batch["corner_weight"]
        first_look = views.shaken(views.boxes_around(truth), 0.06, 0.1, skew=0)
        second_look = views.shaken(truth, 0.03, 0.06, skew=0.6)
        to_image = views.homographies(REFINER_VIEW, _either(0.6, first_look, second_look))
        view = views.recoloured(views.look(images, REFINER_VIEW, to_image))
        in_view, logit = _run(self.refiner, view)
        found = views.project(in_view, to_image)
        size = views.side_lengths(truth)
        corner_error = ((found - truth).abs() / size).mean(dim=(1, 2))
        box_error = ((views.boxes_around(found) - truth).abs() / size).mean(dim=(1, 2))
        has_only_box = (weight == 0) & batch["is_whole"]
        return found, {
            "corners": 10 * (corner_error * weight + 0.5 * box_error * has_only_box).mean(),
            "plate": functional.binary_cross_entropy_with_logits(logit, batch["is_plate"].float()),
        }

    def _read(self, images: Tensor, found: Tensor, batch: Batch) -> Losses:
        is_exact = (batch["corner_weight"] == 1)[:, None, None]
        labelled = _either(0.15, views.boxes_around(batch["corners"]), batch["corners"])
        outline = _either(torch.where(is_exact, 0.6, 0.2), labelled, found)
        outline = views.shaken(outline, 0.015, 0.045, skew=0.7)
        has_one_row = batch["upper_length"] <= 0
        is_fragment = (torch.rand_like(found[:, 0, 0]) < FRAGMENT_CHANCE) & has_one_row
        outline = torch.where(is_fragment[:, None, None], _fragment(batch), outline)
        to_image = views.homographies(READER_VIEW, outline)
        view = views.look(images, READER_VIEW, to_image)
        logits, whole_logit = _run(self.reader, views.recoloured(view))

        lengths = batch["length"]
        is_whole = batch["is_whole"] & ~is_fragment
        misjudged = functional.binary_cross_entropy_with_logits(
            whole_logit, is_whole.float(), reduction="none"
        )
        has_text = (lengths > 0) & is_whole
        return {
            "text": _mean(_misread(logits, batch), has_text) / 2,
            "place": _mean(_misplaced(logits, to_image, batch), has_text) / 2,
            "whole": _mean(misjudged, (lengths > 0) | ~is_whole),  # an unread plate may be blank
        }


def _misread(logits: Tensor, batch: Batch) -> Tensor:
    """Each row must be read in its own steps. Left free, the reader crams both into one."""
    steps, text, length = logits.log_softmax(dim=2), batch["text"], batch["length"]
    upper_steps, main_steps = steps.chunk(2, dim=1)
    upper_length = batch["upper_length"].clamp(min=0).minimum(length)
    places = torch.arange(text.shape[1], device=text.device) + upper_length[:, None]
    main_text = text.gather(1, places % text.shape[1])
    upper = _ctc_loss(upper_steps, text, upper_length)
    main = _ctc_loss(main_steps, main_text, length - upper_length)
    return torch.where(
        batch["upper_length"] == UNKNOWN, _ctc_loss(steps, text, length), upper + main
    )


def _misplaced(logits: Tensor, to_image: Tensor, batch: Batch) -> Tensor:
    """An upper row's character must be read in its own column.

    CTC alone lets the reader crowd them into the first steps, where doubled letters run together.
    """
    to_view, _ = torch.linalg.inv_ex(to_image)
    across = views.project(batch["upper_centres"], to_view.nan_to_num())[..., 0]
    columns = (across / READER_VIEW.size[0] * STEPS_PER_ROW).long().clamp(0, STEPS_PER_ROW - 1)
    own_steps = logits.take_along_dim(columns[..., None], dim=1)
    errors = functional.cross_entropy(own_steps.transpose(1, 2), batch["text"], reduction="none")
    places = torch.arange(columns.shape[1], device=columns.device)
    return (errors * (places < batch["upper_length"][:, None])).sum(dim=1)


def _ctc_loss(steps: Tensor, text: Tensor, length: Tensor) -> Tensor:
    step_counts = torch.full_like(length, steps.shape[1])
    return functional.ctc_loss(
        steps.transpose(0, 1), text, step_counts, length, BLANK, "none", zero_infinity=True
    )


def _fragment(batch: Batch) -> Tensor:
    """An outline that leaves out one end of the number."""
    corners, (start, end) = batch["corners"], batch["lettering"].unbind(dim=1)
    lost = (0.2 + 0.35 * torch.rand_like(start)) * (end - start)
    on_left = torch.rand_like(start) < 0.5
    left, right = torch.where(on_left, start + lost, 0), torch.where(on_left, 1, end - lost)
    top_left, top_right, bottom_right, bottom_left = corners.unbind(dim=1)
    top = [top_left.lerp(top_right, share[:, None]) for share in (left, right)]
    bottom = [bottom_left.lerp(bottom_right, share[:, None]) for share in (right, left)]
    return torch.stack(top + bottom, dim=1)


def _run(network: nn.Module, images: Tensor) -> tuple[Tensor, Tensor]:
    has_fast_halves = images.is_cuda or torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(images.device.type, torch.bfloat16, enabled=has_fast_halves):
        first, second = network(images)
    return first, second


def _either(chance: float | Tensor, first: Tensor, second: Tensor) -> Tensor:
    return torch.where(torch.rand_like(first[:, :1, :1]) < chance, first, second)


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    return (values * counted).sum() / counted.sum().clamp(min=1)
