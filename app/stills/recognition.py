"""Builds the recognizer that the settings describe, and times its work."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import cv2
from threadpoolctl import threadpool_limits

from platewatch.app.errors import UsageError
from platewatch.app.settings.recognition import RecognitionSettings
from platewatch.app.stills.shapes import RecognitionShape
from platewatch.pipeline.engines import load_engine
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.formats.catalogue import Formats
from platewatch.pipeline.formats.decoder import Decoder
from platewatch.pipeline.formats.pattern import FormatError
from platewatch.pipeline.geometry import Image
from platewatch.pipeline.plate import Plate
from platewatch.pipeline.recognizer import Recognizer
from platewatch.pipeline.vehicle import VehicleClassifier


def build_recognizer(settings: RecognitionSettings) -> Recognizer:
    """It works on its caller's thread alone, and any number of threads may share it."""
    _hold_libraries_to_one_thread()
    return load_recognizer(settings)


def load_recognizer(settings: RecognitionSettings) -> Recognizer:
    """As `build_recognizer`, for a program that is not ours: it changes nothing global."""
    try:
        engine = load_engine(settings.engine, settings.model_dir, settings.provider)
    except PlatewatchError as error:
        raise UsageError(str(error)) from error
    decoder = Decoder(settings.regions, settings.formats)
    vehicles = VehicleClassifier(settings.model_dir, settings.provider)
    return Recognizer(engine, decoder, settings.min_confidence, vehicles=vehicles)


def find_plates(
    recognizer: Recognizer, image: Image, *, crop: bool = False, vehicle: bool = False
) -> list[Plate]:
    plates = recognizer.recognize_crop(image) if crop else recognizer.recognize(image)
    return [recognizer.with_vehicle(image, plate) for plate in plates] if vehicle else plates


def with_regions(recognizer: Recognizer, regions: Sequence[str], own: Formats) -> Recognizer:
    """The same engine, with other regions if any are given."""
    return replace(recognizer, decoder=Decoder(regions, own)) if regions else recognizer


def with_known_regions(recognizer: Recognizer, codes: Iterable[str], own: Formats) -> Recognizer:
    """For hints from outside: an unknown state counts as its country, and other codes as none."""
    given = sorted({code.strip() for code in codes})
    for regions in (given, sorted({code.partition("-")[0] for code in given})):
        with suppress(FormatError):
            return with_regions(recognizer, regions, own)
    return recognizer


def _hold_libraries_to_one_thread() -> None:
    """Parallelism comes from our own workers, so that `workers` is a true limit."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # for those not yet loaded
    threadpool_limits(1)
    cv2.setNumThreads(1)


@dataclass(frozen=True, slots=True)
class Recognition:
    """What one picture held."""

    source: str
    width: int
    height: int
    plates: list[Plate]
    processing_ms: float

    def shape(self) -> RecognitionShape:
        return RecognitionShape.of(self.source, self.plates, self.processing_ms)


def recognize_timed(find: Callable[[Image], list[Plate]], image: Image, source: str) -> Recognition:
    started = time.perf_counter()
    plates = find(image)
    elapsed_ms = 1000 * (time.perf_counter() - started)
    return Recognition(source, image.shape[1], image.shape[0], plates, elapsed_ms)
