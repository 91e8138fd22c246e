"""Builds the recognizer that the settings describe."""

import os

import cv2
from threadpoolctl import threadpool_limits

from app.settings.recognition import RecognitionSettings
from pipeline.engines import load_engine
from pipeline.formats.decoder import Decoder
from pipeline.recognizer import Recognizer


def build_recognizer(settings: RecognitionSettings) -> Recognizer:
    """It works on its caller's thread alone, and any number of threads may share it."""
    _hold_libraries_to_one_thread()
    engine = load_engine(settings.engine, settings.model_dir, settings.provider)
    return Recognizer(engine, Decoder(settings.regions, settings.formats), settings.min_confidence)


def _hold_libraries_to_one_thread() -> None:
    """Parallelism comes from our own workers, so that `workers` is a true limit."""
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # for those not yet loaded
    threadpool_limits(1)
    cv2.setNumThreads(1)
