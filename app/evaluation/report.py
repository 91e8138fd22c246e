"""An evaluation as JSON and as table rows."""

from collections.abc import Mapping
from dataclasses import asdict
from statistics import fmean
from typing import Any

from app.evaluation.score import CONFIDENT, Miss, Score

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
