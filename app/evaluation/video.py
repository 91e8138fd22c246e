"""Runs a labelled folder's clips through the same code as `platewatch scan`."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from threading import Event

from app.batch import map_in_order
from app.cameras.scan import scan_video
from app.evaluation.clip_rules import LabelledClip, score_clip
from app.evaluation.score import VideoScore
from app.recognition import with_known_regions
from app.settings.recognition import RecognitionSettings
from pipeline.errors import PlatewatchError
from pipeline.labels import read_label_lines
from pipeline.recognizer import Recognizer
from pipeline.video.passes import Pass


def evaluate_clips(
    recognizer: Recognizer, folder: Path, settings: RecognitionSettings
) -> Iterator[VideoScore]:
    """Where the settings name no region, each clip's own is used."""
    abandoned = Event()

    def evaluate(labels: LabelledClip) -> VideoScore:
        regions = [labels.region] if labels.region and not settings.regions else []
        own = with_known_regions(recognizer, regions, settings.formats)
        return _evaluate(own, folder / labels.clip.replace("\\", "/"), labels, abandoned)

    try:
        yield from map_in_order(evaluate, read_label_lines(folder, LabelledClip), settings.workers)
    finally:
        abandoned.set()  # or Ctrl-C would wait for the clips in hand


def _evaluate(
    recognizer: Recognizer, path: Path, labels: LabelledClip, abandoned: Event
) -> VideoScore:
    passes: list[Pass] = []
    errors: tuple[str, ...] = ()
    frames = 0

    def count_frame(_share_done: float) -> None:
        nonlocal frames
        frames += 1
        if abandoned.is_set():
            raise InterruptedError

    started = time.thread_time()
    try:
        passes.extend(scan_video(path, recognizer, progress=count_frame))
    except PlatewatchError as error:
        errors = (str(error),)
    score, seconds = score_clip(str(path), labels, passes), time.thread_time() - started
    return replace(score, frames=frames, seconds=seconds, errors=errors)
