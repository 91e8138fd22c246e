"""From labelled folders to the real pictures that training uses, less those that it keeps back."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from platewatch.models.training.neural.dataset import (
    CLOSE_UP_PX,
    LARGEST_PLATE_PX,
    Photo,
    RealPictures,
    RealPlate,
)
from platewatch.models.training.pictures import open_picture
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.engine import Detection, Engine
from platewatch.pipeline.geometry import Box, Image, crop
from platewatch.pipeline.labels import LabelledImage, LabelledPlate, read_labelled_images
from platewatch.pipeline.neural.detector import NeuralDetector

MODEL_LABELS = Path(__file__).with_name("model_labels.tsv")
VALIDATION_ONE_IN = 10
SCENE_SCALE = 0.58
LONGEST_SCENE_PX = 960
NARROWEST_PLATE_PX = 24
NARROWEST_FALSE_ALARM_PX = 48
"""Plates that nobody labelled are mostly narrower."""
UNREADABLE_LIKELIHOOD = 0.2


def split_labels(folders: Sequence[Path]) -> tuple[list[LabelledImage], list[LabelledImage]]:
    """The training and the validation images. Cars repeat, so no text is in both."""
    model_labels = _read_model_labels()
    training: list[LabelledImage] = []
    validation: list[LabelledImage] = []
    for image in (image for folder in folders for image in read_labelled_images(folder)):
        key = min(texts_of(image), default=image.path.name)
        is_held_out = zlib.crc32(key.encode()) % VALIDATION_ONE_IN == 0
        (validation if is_held_out else training).append(_with_model_labels(image, model_labels))
    held_out = {text for image in validation for text in texts_of(image)}
    return [image for image in training if held_out.isdisjoint(texts_of(image))], validation


def texts_of(image: LabelledImage) -> set[str]:
    return {fold_twins(plate.text) for plate in image.plates if plate.text}


def load_pictures(images: Iterable[LabelledImage], engine: Engine) -> RealPictures:
    """`engine` finds the corners of plates that have only a box, and its own false alarms."""
    pictures = RealPictures()
    for labelled in images:
        image = open_picture(labelled.path)
        plates = tuple(_with_corners(plate, image, engine) for plate in labelled.plates)
        boxes = [Box.around(plate.corners) for plate in plates]
        pictures.plates.extend(
            _close_up(image, plate)
            for plate, box in zip(plates, boxes, strict=True)
            if box.width >= (NARROWEST_PLATE_PX if plate.text else NARROWEST_FALSE_ALARM_PX)
        )
        if sum(box.area for box in boxes) < 0.2 * Box.of_image(image).area:
            scale = min(SCENE_SCALE if plates else 1, LONGEST_SCENE_PX / max(image.shape))
            pictures.scenes.append(_part(image, plates, Box.of_image(image), scale))
            alarms = _false_alarms(image, boxes, engine)
            pictures.false_alarms.extend(_close_up(image, alarm) for alarm in alarms)
    return pictures


def _with_corners(plate: LabelledPlate, image: Image, engine: Engine) -> RealPlate:
    outline, text = plate.outline(Box.of_image(image)), plate.text or ""
    if plate.corners:
        return RealPlate(outline, 0.3, text)
    assert isinstance(engine.detector, NeuralDetector)
    found = engine.detector.refine(image, Detection(outline, 1))
    if found.box.iou(Box.around(outline)) > (0.62 if plate.box else 0.4):
        return RealPlate(found.corners, 0.2, text)
    return RealPlate(outline, 0, text)


def _false_alarms(image: Image, plates: list[Box], engine: Engine) -> Iterator[RealPlate]:
    assert isinstance(engine.detector, NeuralDetector)
    for found in engine.detector.finder.find(image):
        box = found.box
        is_apart = not any(map(box.shared_area, plates)) and Box.of_image(image).contains(
            box.centre
        )
        if box.width >= NARROWEST_FALSE_ALARM_PX and is_apart:
            readings = engine.reader.read(image, found.corners)
            if all(reading.likelihood < UNREADABLE_LIKELIHOOD for reading in readings):
                yield RealPlate(found.corners)


def _close_up(image: Image, plate: RealPlate) -> Photo:
    box = Box.around(plate.corners)
    scale = min(1, LARGEST_PLATE_PX[0] / box.width, LARGEST_PLATE_PX[1] / box.height)
    across = min(CLOSE_UP_PX[0] / 2 / scale, box.width)
    down = min(CLOSE_UP_PX[1] / 2 / scale, 1.6 * box.height)
    return _part(image, [plate], Box(*box.centre, 0, 0).grown(across, down), scale)


def _part(image: Image, plates: Sequence[RealPlate], window: Box, scale: float) -> Photo:
    window = window.clipped_to(image)
    size = max(1, round(window.width * scale)), max(1, round(window.height * scale))
    part = cv2.resize(crop(image, window), size, interpolation=cv2.INTER_AREA)
    scales = np.divide(size, (window.width, window.height))
    matrix = np.column_stack([np.diag(scales), -scales * (window.x, window.y)])
    return Photo(part, tuple(plate.moved(matrix) for plate in plates))


def _read_model_labels() -> dict[tuple[str, int], str]:
    rows = [line.split("\t") for line in MODEL_LABELS.read_text("utf-8").splitlines()[1:]]
    return {(name, int(index)): text for name, index, text in rows}


def _with_model_labels(image: LabelledImage, texts: dict[tuple[str, int], str]) -> LabelledImage:
    """Adds the texts that we made for public pictures that have only boxes."""
    name = "/".join(image.path.parts[-3:])
    plates = [
        plate.model_copy(update={"text": texts.get((name, index), plate.text)})
        for index, plate in enumerate(image.plates)
    ]
    return replace(image, plates=tuple(plates))
