"""Scores what subscribers were told against what drove past."""

from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from benchmarks.video.reels import FPS, Reel
from benchmarks.video.shots import SLOT_S
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.geometry import Box

READY_WIDTH_PX = 80


@dataclass(frozen=True, slots=True)
class Told:
    """One pass, with its times in seconds into the clip."""

    seen_text: str
    seen_s: float
    text: str
    box: Box
    first_s: float
    last_s: float


@dataclass(frozen=True, slots=True)
class Tally:
    passes: int = 0
    right: int = 0
    twice: int = 0
    seen: int = 0
    seen_right: int = 0
    unlabelled: int = 0
    """Passes of other plates in the pictures, which nobody has read."""
    delays_s: tuple[float, ...] = ()
    faults: tuple[str, ...] = ()

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def delay_ms(self, percentile: float) -> float:
        return 1000 * float(np.percentile(self.delays_s or [np.nan], percentile))


def total(tallies: Iterable[Tally]) -> Tally:
    return sum(tallies, Tally())


def score_pass(text: str, told: Sequence[Told], ready_s: float | None = None) -> Tally:
    """`told` are all the passes that were reported for one vehicle."""
    is_right = any(fold_twins(one.text) == fold_twins(text) for one in told)
    seen_right = sum(fold_twins(one.seen_text) == fold_twins(text) for one in told)
    is_faultless = is_right and seen_right == len(told) == 1
    story = ", ".join(f"seen {one.seen_text}, left {one.text}" for one in told) or "missed"
    return Tally(
        passes=1,
        right=is_right,
        twice=len(told) > 1,
        seen=len(told),
        seen_right=seen_right,
        delays_s=(min(one.seen_s for one in told) - ready_s,) if told and ready_s else (),
        faults=() if is_faultless else (f"{text}: {story}",),
    )


def score_reel(reel: Reel, told: Sequence[Told], slots: Iterable[int]) -> Tally:
    """A pass belongs to the plate on whose path it lies. Slots count on when a reel loops."""
    tally = Tally()
    for slot in slots:
        path = _path(reel, slot)
        during = [one for one in told if slot <= (one.first_s + 0.5 / FPS) / SLOT_S < slot + 1]
        own = [one for one in during if any(box.contains(one.box.centre) for _, box in path)]
        tally += Tally(unlabelled=len(during) - len(own))
        if shot := reel.shots[slot % len(reel.shots)]:
            tally += score_pass(shot.subject.text, own, _ready_s(reel, path))
    return tally


def _path(reel: Reel, slot: int) -> list[tuple[float, Box]]:
    times = [slot * SLOT_S + index / FPS for index in range(round(SLOT_S * FPS))]
    return [(time_s, box) for time_s in times if (box := reel.plate_box(time_s))]


def _ready_s(reel: Reel, path: list[tuple[float, Box]]) -> float | None:
    """The first frame in which the plate is whole and wide enough."""
    frame = Box(0, 0, *reel.size)
    for time_s, box in path:
        if box.width >= READY_WIDTH_PX and all(map(frame.contains, box.corners.tolist())):
            return time_s
    return None
