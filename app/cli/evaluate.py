"""`platewatch evaluate`: score labelled folders."""

import json
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from platewatch.app.cli.console import Failures, print_table, tracked
from platewatch.app.cli.options import JsonOption, RecognitionOptions, with_recognition_options

if TYPE_CHECKING:
    from platewatch.app.evaluation.score import Score


@with_recognition_options
def evaluate(
    options: RecognitionOptions,
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR", help="Folders with a labels.jsonl.")
    ],
    as_json: JsonOption = False,
) -> None:
    """Score labelled images or video, and list the misses."""
    settings = options.settings()
    from platewatch.app.evaluation.folders import evaluate_set, labelled_sets

    failures = Failures()
    scores: dict[str, Score] = {}
    for folder in (found for given in folders for found in labelled_sets(given)):
        with failures.reported():
            score = evaluate_set(folder, settings, partial(tracked, description=folder.name))
            scores[str(folder)] = score
            for error in score.errors:
                failures.report(error)
    if scores:
        (_print_json if as_json else _print_tables)(scores)
    failures.exit_if_any()


def _print_json(scores: "dict[str, Score]") -> None:
    from platewatch.app.evaluation.score import figures

    for name, score in scores.items():
        print(json.dumps({"set": name} | figures(score), ensure_ascii=False))


def _print_tables(scores: "dict[str, Score]") -> None:
    from platewatch.app.evaluation.score import MISS_HEADINGS, miss_row, summary_table

    if misses := [miss for score in scores.values() for miss in score.misses]:
        print_table(MISS_HEADINGS, map(miss_row, misses))
        print()
    print_table(*summary_table(scores))
