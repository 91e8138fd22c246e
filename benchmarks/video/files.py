"""Clips read from files, frame by frame, as `platewatch scan` reads them."""

import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from uuid import UUID

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from benchmarks.video.reels import Reel
from benchmarks.video.score import Tally, Told, score_pass, score_reel, total
from platewatch.app.cameras.capture.files import FileCapture
from platewatch.app.evaluation.video import MISREAD_SIMILARITY, LabelledClip
from platewatch.app.settings.recognition import RecognitionSettings
from platewatch.app.stills.recognition import build_recognizer
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.engines import EngineName
from platewatch.pipeline.recognizer import Recognizer
from platewatch.pipeline.video.passes import EventType, PassEvent
from platewatch.pipeline.video.watcher import Watcher

CPU_ROUNDS = 2


@dataclass(frozen=True, slots=True)
class CpuCost:
    """Seconds of CPU time for each second of video."""

    decoding: float
    watching: float


@cache
def recognizer_for(engine: EngineName, region: str | None) -> Recognizer:
    return build_recognizer(RecognitionSettings(engine=engine, regions=[region] if region else []))


def watch(clip: Path, recognizer: Recognizer) -> list[Told]:
    watcher, time_s = Watcher(recognizer), 0.0
    seen: dict[UUID, tuple[str, float]] = {}
    told = []

    def note(events: list[PassEvent]) -> None:
        for event in events:
            pass_, plate = event.pass_, event.pass_.plate
            if event.type == EventType.SEEN:
                seen[pass_.id] = plate.text, time_s
            elif event.type == EventType.LEFT:
                times = pass_.first_seen_s, pass_.last_seen_s
                told.append(Told(*seen[pass_.id], plate.text, plate.box, *times))

    with closing(FileCapture(clip)) as capture:
        for time_s in capture:
            if watcher.wants_frame(time_s) and (image := capture.picture()) is not None:
                note(watcher.analyse(image, time_s, capture.format.pixel_aspect))
    note(watcher.finish())
    return told


@cache
def _watch_reel(reel: Reel, folder: Path, engine: EngineName) -> list[Told]:
    return watch(reel.clip(folder), recognizer_for(engine, reel.region))


def watch_reels(reels: Iterable[Reel], folder: Path, engine: EngineName) -> dict[Reel, list[Told]]:
    distinct = list(dict.fromkeys(reels))
    with ThreadPoolExecutor(RecognitionSettings().workers) as pool:
        told = pool.map(lambda reel: _watch_reel(reel, folder, engine), distinct)
        return dict(zip(distinct, told, strict=True))


def score_made(reels: Iterable[Reel], folder: Path, engine: EngineName) -> Tally:
    watched = watch_reels(reels, folder, engine).items()
    return total(score_reel(reel, told, range(len(reel.shots))) for reel, told in watched)


def score_real(labels: LabelledClip, folder: Path, engine: EngineName) -> Tally:
    """The labels give no places, so a pass belongs to the text that it is most like."""
    told = watch(folder / labels.clip, recognizer_for(engine, labels.region))
    by_text = {label.key: [] for label in labels.passes if label.legible and label.text}
    for one in told:
        nearest = process.extractOne(
            fold_twins(one.text),
            list(by_text),
            scorer=Levenshtein.normalized_similarity,
            score_cutoff=MISREAD_SIMILARITY,
        )
        if nearest:
            by_text[nearest[0]].append(one)
    tally = total(score_pass(text, own) for text, own in by_text.items())
    return tally + Tally(unlabelled=len(told) - tally.seen)


def cpu_cost(reel: Reel, folder: Path, engine: EngineName) -> CpuCost:
    """The best of some rounds, taken in turns. Decoding alone converts no frame to colour."""
    clip, recognizer = reel.clip(folder), recognizer_for(engine, reel.region)
    decoding, watching = [], []
    for _ in range(CPU_ROUNDS):
        start_s = time.process_time()
        with closing(FileCapture(clip)) as capture:
            sum(capture)
        middle_s = time.process_time()
        watch(clip, recognizer)
        decoding.append(middle_s - start_s)
        watching.append(time.process_time() - middle_s)
    return CpuCost(min(decoding) / reel.duration_s, min(watching) / reel.duration_s)
