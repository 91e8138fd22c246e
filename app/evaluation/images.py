"""Scores a recognizer on a labelled folder of scenes or crops."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from platewatch.app.evaluation.score import CONFIDENT, ImageScore, Miss
from platewatch.app.stills.batch import map_in_order
from platewatch.app.stills.images import ImageError, read_image
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.engine import Detection, Detector
from platewatch.pipeline.geometry import Box, Image
from platewatch.pipeline.labels import LabelledImage, LabelledPlate, read_labelled_images
from platewatch.pipeline.plate import Plate
from platewatch.pipeline.recognizer import Recognizer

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


def evaluate_images(recognizer: Recognizer, folder: Path, workers: int = 1) -> ImageScore:
    images = read_labelled_images(folder)
    return ImageScore.total(map_in_order(partial(evaluate_image, recognizer), images, workers))


def evaluate_image(recognizer: Recognizer, labels: LabelledImage) -> ImageScore:
    try:
        image = read_image(labels.path)
    except ImageError as error:
        return replace(score_image(labels, [], []), frames=0, errors=(str(error),))
    started = time.thread_time()
    if any(plate.box is None for plate in labels.plates):
        reads, regions = recognizer.recognize_crop(image), list[Box]()
    else:
        reads, regions = _reads_and_regions(recognizer, image)
    return score_image(labels, reads, regions, time.thread_time() - started)


def _reads_and_regions(recognizer: Recognizer, image: Image) -> tuple[list[Plate], list[Box]]:
    detections = recognizer.engine.detector.detect(image)
    detector = _AlreadyDetected(recognizer.engine.detector, image, detections)
    reads = replace(recognizer, engine=replace(recognizer.engine, detector=detector))
    return reads.recognize(image), [detection.box for detection in detections]


@dataclass(frozen=True, slots=True, eq=False)
class _AlreadyDetected:
    """Lets the detector's regions be scored too, without running or timing it twice."""

    detector: Detector
    image: Image
    detections: list[Detection]

    def detect(self, image: Image) -> list[Detection]:
        return self.detections if image is self.image else self.detector.detect(image)
