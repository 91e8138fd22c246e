"""Runs a labelled folder's clips through the same code as `platewatch scan`."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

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

    def evaluate(labels: LabelledClip) -> VideoScore:
        regions = [labels.region] if labels.region and not settings.regions else []
        own = with_known_regions(recognizer, regions, settings.formats)
        return evaluate_clip(own, folder / labels.clip.replace("\\", "/"), labels)

    return map_in_order(evaluate, read_label_lines(folder, LabelledClip), settings.workers)


def evaluate_clip(recognizer: Recognizer, path: Path, labels: LabelledClip) -> VideoScore:
    passes: list[Pass] = []
    analysed: list[float] = []
    errors: tuple[str, ...] = ()
    started = time.thread_time()
    try:
        passes.extend(scan_video(path, recognizer, progress=analysed.append))
    except PlatewatchError as error:
        errors = (str(error),)
    score, seconds = score_clip(str(path), labels, passes), time.thread_time() - started
    return replace(score, frames=len(analysed), seconds=seconds, errors=errors)
