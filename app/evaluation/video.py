"""Scores a labelled folder's clips, through the same code as `platewatch scan`."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from threading import Event

from pydantic import BaseModel, PositiveFloat
from rapidfuzz.distance import Levenshtein

from platewatch.app.cameras.scan import scan_video
from platewatch.app.evaluation.score import Miss, VideoScore
from platewatch.app.settings.recognition import RecognitionSettings
from platewatch.app.stills.batch import map_in_order
from platewatch.app.stills.recognition import with_known_regions
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.errors import PlatewatchError
from platewatch.pipeline.labels import PlateText, read_label_lines
from platewatch.pipeline.recognizer import Recognizer
from platewatch.pipeline.video.passes import Pass

FRAME_TOLERANCE = 15
MISREAD_SIMILARITY = 0.5


class LabelledPass(BaseModel, frozen=True):
    text: PlateText | None = None
    legible: bool = True
    first_frame: float = 0
    last_frame: float = float("inf")

    @property
    def key(self) -> str:
        return fold_twins(self.text or "")


class LabelledClip(BaseModel, frozen=True):
    clip: str
    passes: tuple[LabelledPass, ...]
    region: str | None = None
    fps: PositiveFloat = 25


def score_clip(source: str, labels: LabelledClip, passes: Sequence[Pass]) -> VideoScore:
    """A pass that is not legible may be reported or not."""
    spare = sorted(passes, key=lambda pass_: pass_.first_seen_s)
    legible = [label for label in labels.passes if label.legible and label.text]
    matches = [_take(spare, [p for p in spare if _key(p) == label.key]) for label in legible]
    scores = [_score_label(source, *pair, spare) for pair in zip(legible, matches, strict=True)]
    for label in labels.passes:
        if label not in legible:
            others = [pass_ for pass_ in spare if not _resembles(pass_, legible)]
            _take(spare, [pass_ for pass_ in others if _is_during(pass_, label, labels.fps)])
    return VideoScore.total([*scores, *(_score_spare(source, pass_, legible) for pass_ in spare)])


def _score_label(
    source: str, label: LabelledPass, match: Pass | None, spare: list[Pass]
) -> VideoScore:
    if match:
        return VideoScore(labelled=1, right=1, strictly_right=int(match.plate.text == label.text))
    if misread := _take(spare, [pass_ for pass_ in spare if _resembles(pass_, [label])]):
        miss = Miss(source, label.text, misread.plate.text, misread.plate.confidence)
        return VideoScore(labelled=1, wrong_reads=1, misses=(miss,))
    return VideoScore(labelled=1, misses=(Miss(source, label.text, None, None),))


def _score_spare(source: str, pass_: Pass, legible: list[LabelledPass]) -> VideoScore:
    misses = (Miss(source, None, pass_.plate.text, pass_.plate.confidence),)
    if any(_key(pass_) == label.key for label in legible):
        return VideoScore(repeats=1, misses=misses)
    if _resembles(pass_, legible):
        return VideoScore(wrong_reads=1, misses=misses)
    return VideoScore(unlabelled_reads=1, misses=misses)


def _take(spare: list[Pass], fitting: list[Pass]) -> Pass | None:
    """Each reported pass answers for one label at most."""
    if fitting:
        spare[:] = [pass_ for pass_ in spare if pass_ is not fitting[0]]
    return fitting[0] if fitting else None


def _key(pass_: Pass) -> str:
    return fold_twins(pass_.plate.text)


def _resembles(pass_: Pass, labels: list[LabelledPass]) -> bool:
    similarities = (Levenshtein.normalized_similarity(_key(pass_), label.key) for label in labels)
    return max(similarities, default=0) > MISREAD_SIMILARITY


def _is_during(pass_: Pass, label: LabelledPass, fps: float) -> bool:
    first, last = label.first_frame - FRAME_TOLERANCE, label.last_frame + FRAME_TOLERANCE
    return pass_.first_seen_s * fps <= last and pass_.last_seen_s * fps >= first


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
