"""Runs a recognizer over a labelled folder of scenes or crops."""

import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from app.batch import map_in_order
from app.evaluation.rules import score_image
from app.evaluation.score import ImageScore
from app.images import ImageError, read_image
from pipeline.engine import Detection, Detector
from pipeline.geometry import Box, Image
from pipeline.labels import LabelledImage, read_labelled_images
from pipeline.plate import Plate
from pipeline.recognizer import Recognizer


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
