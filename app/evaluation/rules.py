"""The rules by which one image's reads are scored."""

from collections.abc import Sequence

from app.evaluation.score import CONFIDENT, ImageScore, Miss
from pipeline.alphabet import fold_twins
from pipeline.geometry import Box
from pipeline.labels import LabelledImage, LabelledPlate
from pipeline.plate import Plate

FOUND_IOU = 0.5


def score_image(
    labels: LabelledImage, reads: Sequence[Plate], regions: Sequence[Box], seconds: float = 0
) -> ImageScore:
    """`regions` are all that the detector proposed, whether or not they could be read."""
    source = str(labels.path)
    parts = [
        _score_text(source, plate.text, [read for read in reads if _is_on(plate, read)])
        for plate in labels.plates
        if plate.text
    ]
    strays = [read for read in reads if not any(_is_on(plate, read) for plate in labels.plates)]
    junk = () if labels.plates else tuple(Miss(source, None, r.text, r.confidence) for r in strays)
    frame = ImageScore(frames=1, seconds=seconds, unlabelled_reads=len(strays), misses=junk)
    boxes = [Box(*plate.box) for plate in labels.plates if plate.box]
    return ImageScore.total([frame, _score_regions(boxes, regions), *parts])


def _is_on(plate: LabelledPlate, read: Plate) -> bool:
    return plate.box is None or Box(*plate.box).contains(read.box.centre)


def _score_text(source: str, expected: str, reads: Sequence[Plate]) -> ImageScore:
    """Only the most confident read on a plate can be right. Every other one is a wrong read."""
    if not reads:
        return ImageScore(labelled=1, misses=(Miss(source, expected, None, None),))
    best = max(reads, key=lambda read: read.confidence)
    right = fold_twins(best.text) == fold_twins(expected)
    return ImageScore(
        labelled=1,
        right=int(right),
        strictly_right=int(best.text == expected),
        wrong_reads=len(reads) - right,
        confident_reads=sum(read.confidence >= CONFIDENT for read in reads),
        confident_right=int(right and best.confidence >= CONFIDENT),
        misses=() if right else (Miss(source, expected, best.text, best.confidence),),
    )


def _score_regions(boxes: Sequence[Box], regions: Sequence[Box]) -> ImageScore:
    return ImageScore(
        boxes=len(boxes),
        found=sum(_matches(box, regions) for box in boxes),
        false_regions=sum(not _matches(region, boxes) for region in regions),
    )


def _matches(box: Box, others: Sequence[Box]) -> bool:
    return any(box.iou(other) >= FOUND_IOU for other in others)
