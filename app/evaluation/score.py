"""The figures of an evaluation, and their JSON and table. A share of nothing is None."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from statistics import fmean
from typing import Any, ClassVar, Self

CONFIDENT = 0.9
MISS_HEADINGS = ("miss", "expected", "read", "confidence")

# The heading and the format of each figure that a person is shown.
_COLUMNS = {
    "labelled": ("plates", ".0f"),
    "accuracy": ("right", ".1%"),
    "strict_accuracy": ("strict", ".1%"),
    "wrong_reads": ("wrong", ".0f"),
    "repeats": ("repeats", ".0f"),
    "unlabelled_reads": ("unlabelled", ".0f"),
    "found_rate": ("found", ".1%"),
    "false_regions_per_frame": ("false/frame", ".2f"),
    "confident_precision": (f"right@{CONFIDENT}", ".1%"),
    "confident_recall": (f"reach@{CONFIDENT}", ".1%"),
    "ms_per_frame": ("ms/frame", ".1f"),
}


@dataclass(frozen=True, slots=True)
class Miss:
    source: str
    expected: str | None
    """None where something was read that is not labelled."""
    read: str | None
    confidence: float | None


@dataclass(frozen=True)
class Score:
    """Counts, which add up over files, and the shares that follow from them."""

    SHARES: ClassVar[tuple[str, ...]] = ("accuracy", "strict_accuracy", "ms_per_frame")

    frames: int = 0
    seconds: float = 0
    labelled: int = 0
    """Plates whose text is known."""
    right: int = 0
    """With O/0 and I/1 counted as the same."""
    strictly_right: int = 0
    wrong_reads: int = 0
    unlabelled_reads: int = 0
    """Reads of nothing that is labelled: junk, or background plates that nobody listed."""
    misses: tuple[Miss, ...] = ()
    errors: tuple[str, ...] = ()
    """Files that could not be read. Their plates count as missed."""

    @classmethod
    def total(cls, scores: Iterable[Self]) -> Self:
        parts = list(scores)
        columns = {f.name: [getattr(part, f.name) for part in parts] for f in fields(cls)}
        return cls(**{f.name: _add(columns[f.name], f.default) for f in fields(cls)})

    @property
    def accuracy(self) -> float | None:
        return share(self.right, self.labelled)

    @property
    def strict_accuracy(self) -> float | None:
        return share(self.strictly_right, self.labelled)

    @property
    def ms_per_frame(self) -> float | None:
        return share(1000 * self.seconds, self.frames)


@dataclass(frozen=True)
class ImageScore(Score):
    """Its `seconds` are CPU time spent recognising."""

    SHARES = (
        *Score.SHARES,
        "wrong_read_rate",
        "found_rate",
        "false_regions_per_frame",
        "confident_precision",
        "confident_recall",
    )

    boxes: int = 0
    """Plates whose place is known."""
    found: int = 0
    false_regions: int = 0
    """The detector's regions that match no labelled box."""
    confident_reads: int = 0
    confident_right: int = 0

    @property
    def wrong_read_rate(self) -> float | None:
        return share(self.wrong_reads, self.labelled)

    @property
    def found_rate(self) -> float | None:
        return share(self.found, self.boxes)

    @property
    def false_regions_per_frame(self) -> float | None:
        return share(self.false_regions, self.frames)

    @property
    def confident_precision(self) -> float | None:
        """Of the reads that reach `CONFIDENT`, the share that is right."""
        return share(self.confident_right, self.confident_reads)

    @property
    def confident_recall(self) -> float | None:
        """Of the right reads, the share that reaches `CONFIDENT`."""
        return share(self.confident_right, self.right)


@dataclass(frozen=True)
class VideoScore(Score):
    """It counts passes. Its `frames` are those analysed, and its `seconds` include decoding."""

    repeats: int = 0
    """Passes reported again for a vehicle that had one."""


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def _add(values: list[Any], empty: object) -> Any:
    return tuple(item for value in values for item in value) if empty == () else sum(values)


def figures(score: Score) -> dict[str, Any]:
    return {name: getattr(score, name) for name in score.SHARES} | asdict(score)


def summary_table(
    scores: Mapping[str, Score], *, averaged: bool = True
) -> tuple[list[str], list[list[str]]]:
    """A row for each set. In their average every set counts the same, whatever its size."""
    rows = {name: figures(score) for name, score in scores.items()}
    keys = [key for key in _COLUMNS if any(key in row for row in rows.values())]
    if averaged and len(rows) > 1:
        shares = {key for score in scores.values() for key in score.SHARES}
        rows["(average)"] = {key: _mean([row.get(key) for row in rows.values()]) for key in shares}
    cells = [[name, *(_cell(row, key) for key in keys)] for name, row in rows.items()]
    return ["set", *(_COLUMNS[key][0] for key in keys)], cells


def miss_row(miss: Miss) -> list[str]:
    confidence = "-" if miss.confidence is None else f"{miss.confidence:.2f}"
    return [miss.source, miss.expected or "-", miss.read or "-", confidence]


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _cell(row: Mapping[str, Any], key: str) -> str:
    return "-" if row.get(key) is None else format(row[key], _COLUMNS[key][1])
