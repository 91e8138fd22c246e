"""`platewatch read`: the plates in pictures."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from platewatch.app.cli.console import Failures, in_words, print_table, tracked
from platewatch.app.cli.options import JsonOption, RecognitionOptions, with_recognition_options
from platewatch.app.errors import UsageError
from platewatch.app.stills.batch import images_under, map_in_order

if TYPE_CHECKING:
    from platewatch.app.stills.recognition import Recognition


@with_recognition_options
def read(
    options: RecognitionOptions,
    paths: Annotated[list[str], typer.Argument(metavar="PATH", help="Pictures or folders.")],
    crop: Annotated[bool, typer.Option("--crop", help="Each picture is one plate.")] = False,
    vehicle: Annotated[
        bool, typer.Option("--vehicle", help="Add each vehicle's colour, type and view.")
    ] = False,
    as_json: JsonOption = False,
    openalpr: Annotated[bool, typer.Option("--openalpr", "-j", help="OpenALPR's JSON.")] = False,
    annotate: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save each picture with its plates marked.")
    ] = None,
    stages: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save each classic stage as a picture.")
    ] = None,
) -> None:
    """Read the plates in pictures, or in folders of them."""
    settings = options.settings()
    if stages and settings.engine != "classic":
        raise UsageError("--stages shows the classic engine: add --engine classic")
    from platewatch.app.stills.files import FileReader, shared_folder
    from platewatch.app.stills.recognition import build_recognizer

    failures = Failures()
    files = [file for path in paths for file in _files(path, failures)]
    root = shared_folder(files) if files and (annotate or stages) else Path()
    reader = FileReader(build_recognizer(settings), crop, vehicle, root, annotate, stages)
    results = tracked(map_in_order(reader.read, files, settings.workers), len(files), "Reading")
    printer = _print_openalpr if openalpr else _print_json if as_json else _print_table
    printer(failures.successes(results))
    failures.exit_if_any()


def _files(path: str, failures: Failures) -> list[Path]:
    from platewatch.app.settings.camera_source import is_like_a_url

    if is_like_a_url(path):  # not repeated, as it may hold a password
        failures.report("a URL is no file: for a camera, use `platewatch serve` or `check`")
        return []
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where access is denied)
        return [Path(path)]
    files = list(images_under(Path(path), lambda e: failures.report(f"{e.filename}: {e.strerror}")))
    if not files:
        failures.report(f"{path}: the folder holds no pictures")
    return files


def _print_json(results: Iterable["Recognition"]) -> None:
    for found in results:
        print(found.shape().model_dump_json())


def _print_openalpr(results: Iterable["Recognition"]) -> None:
    from platewatch.app.stills.openalpr import openalpr_json

    for found in results:
        print(json.dumps(openalpr_json(found), ensure_ascii=False))


def _print_table(results: Iterable["Recognition"]) -> None:
    if rows := [row for found in results for row in _rows(found)]:
        headings = ["source", "plate", "confidence", "region", "box", "vehicle"]
        shown = len(headings) if any(row[-1] for row in rows) else -1
        print_table(headings[:shown], [row[:shown] for row in rows])


def _rows(found: "Recognition") -> list[list[str]]:
    rows = [
        [
            found.source,
            plate.text,
            f"{plate.confidence:.2f}",
            plate.region or "-",
            f"{plate.box.width}x{plate.box.height} at {plate.box.x},{plate.box.y}",
            in_words(plate.vehicle),
        ]
        for plate in found.shape().plates
    ]
    return rows or [[found.source, "-", "", "", "", ""]]
