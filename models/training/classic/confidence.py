"""Fits the reader's confidence to how often it is right on plates that it did not learn from."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random

import cv2
import numpy as np
from sklearn.linear_model import LogisticRegression

from platewatch.models.training.classic.scenes import is_scene
from platewatch.models.training.classic.specimens import Specimen, log_uniform, real_specimens
from platewatch.models.training.pictures import open_picture
from platewatch.models.training.synthesis.camera import degrade
from platewatch.models.training.synthesis.lookalikes import lookalike_text, paste_lookalike
from platewatch.models.training.synthesis.placing import random_pose
from platewatch.models.training.synthesis.typefaces import TypeCase
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.classic.characters import CharacterModel
from platewatch.pipeline.classic.confidence import Confidence, evidence
from platewatch.pipeline.classic.detector import ClassicDetector
from platewatch.pipeline.classic.layouts import find_layouts
from platewatch.pipeline.classic.reader import ClassicReader
from platewatch.pipeline.formats.decoder import Decoder
from platewatch.pipeline.geometry import Box, Image, part_of
from platewatch.pipeline.labels import LabelledImage


def trials(
    photos: Sequence[LabelledImage],
    drawn: Iterable[Specimen],
    detector: ClassicDetector,
    case: TypeCase,
    rng: Random,
) -> Iterator[Specimen]:
    """Whole plates, and what is mistaken for them: clutter, lettering and parts of plates."""
    for photo in photos:
        if is_scene(photo):
            yield from _detected(photo, detector)
        else:
            yield from (plate for plate in real_specimens([photo], rng) if plate.text)
    for number, specimen in enumerate(drawn):
        yield specimen
        if number % 4 == 0:
            yield _fragment(specimen, rng)
        if number % 2 == 0:
            yield from _lettering(open_picture(rng.choice(photos).path), detector, case, rng)


def fit_confidence(specimens: Iterable[Specimen], model: CharacterModel) -> Confidence:
    """A specimen whose text is None is not a whole plate."""
    reader, decoder = ClassicReader(model, Confidence(np.zeros(0), np.zeros(0))), Decoder()
    rows, outcomes = [], []
    for specimen in specimens:
        if layouts := find_layouts(specimen.image, specimen.outline, model):
            texts = [fold_twins(c.text) for c in decoder.decode(reader.readings(layouts, 1))]
            rows.append(evidence(layouts[0], specimen.outline))
            outcomes.append(fold_twins(specimen.text or "") in texts[:3])
    fitted = LogisticRegression(C=3, max_iter=2000).fit(rows, outcomes)
    return Confidence(fitted.coef_[0], np.array(fitted.intercept_[0]))


def _detected(photo: LabelledImage, detector: ClassicDetector) -> Iterator[Specimen]:
    image = open_picture(photo.path)
    for detection in detector.detect(image):
        under = [p for p in photo.plates if p.box and Box(*p.box).overlap(detection.box) > 0.3]
        if not under or under[0].text:
            yield Specimen(image, detection.corners, under[0].text if under else None)


def _fragment(specimen: Specimen, rng: Random) -> Specimen:
    """A box on part of a plate. The reader may still reach the rest."""
    share = rng.uniform(0.4, 0.8)
    left = rng.uniform(0, 1 - share)
    return replace(specimen, outline=part_of(specimen.outline, left, 0, left + share, 1))


def _lettering(
    image: Image, detector: ClassicDetector, case: TypeCase, rng: Random
) -> Iterator[Specimen]:
    image = cv2.resize(image, (320, 200))
    corners = random_pose(rng, rng.uniform(2, 6), log_uniform(rng, 60, 220)) + np.array([160, 100])
    paste_lookalike(image, corners, *lookalike_text(rng), case, rng)
    image = degrade(image, rng, 2, severity=0.5)
    for detection in detector.detect(image):
        if detection.box.iou(Box.around(corners)) > 0.3:
            yield Specimen(image, detection.corners, None)
