"""`platewatch scan`: the vehicles in video files."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from platewatch.app.cli.console import Failures, in_words, print_table, progress_bar
from platewatch.app.cli.options import JsonOption, RecognitionOptions, with_recognition_options
from platewatch.app.errors import UsageError

if TYPE_CHECKING:
    from platewatch.app.cameras.scan import ScannedPass


@with_recognition_options
def scan(
    options: RecognitionOptions,
    videos: Annotated[list[str], typer.Argument(metavar="VIDEO", help="Video files.")],
    as_json: JsonOption = False,
    pictures: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save each pass's plate and frame.")
    ] = None,
    annotate: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save each video with its plates marked.")
    ] = None,
    camera: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use this camera's zones and settings.")
    ] = None,
) -> None:
    """Read video files as fast as possible: one row for each vehicle."""
    settings = options.settings()
    from platewatch.app.cameras.fleet import recognizer_for
    from platewatch.app.cameras.scan import Scanner
    from platewatch.app.stills.recognition import build_recognizer

    paths = [_as_path(video) for video in videos]
    config = settings.camera_named(camera) if camera else None
    if camera and not config:
        raise UsageError("--camera: the settings have no camera of that name")
    recognizer, view = build_recognizer(settings), None
    if config:
        recognizer, view = recognizer_for(config, recognizer, settings.formats), config.view
    failures = Failures()
    with _progress(paths) as progress:
        rows = Scanner(recognizer, view, pictures, progress, annotate).rows(paths, settings.workers)
        (_print_json if as_json else _print_table)(failures.successes(rows))
    failures.exit_if_any()


def _as_path(video: str) -> Path:
    from platewatch.app.settings.camera_source import is_like_a_url

    if is_like_a_url(video):
        raise UsageError("scan reads files: for a camera's URL, use `platewatch serve` or `check`")
    return Path(video)


@contextmanager
def _progress(paths: list[Path]) -> Iterator[Callable[[Path, float], None]]:
    shares = dict.fromkeys(paths, 0.0)
    with progress_bar() as bar:
        task = bar.add_task("Scanning", total=len(shares))

        def advance(path: Path, share: float) -> None:
            if share - shares[path] >= 0.002:
                bar.advance(task, share - shares[path])
                shares[path] = share

        yield advance


def _print_json(passes: Iterable["ScannedPass"]) -> None:
    for found in passes:
        print(found.model_dump_json(), flush=True)


def _print_table(passes: Iterable["ScannedPass"]) -> None:
    headings = ["source", "start", "end", "plate", "confidence", "direction", "zones", "vehicle"]
    print_table(headings, [_cells(found) for found in passes])


def _cells(found: "ScannedPass") -> list[str]:
    times = [f"{time_s // 60:.0f}:{time_s % 60:05.2f}" for time_s in (found.start_s, found.end_s)]
    travel = [found.direction or "-", ",".join(found.zones) or "-"]
    vehicle = in_words(found.vehicle)
    return [found.source, *times, found.text, f"{found.confidence:.2f}", *travel, vehicle]
