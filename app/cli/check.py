"""`platewatch check`: whether a camera connects, and whether its plates can be read."""

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from platewatch.app.cli.options import JsonOption, RecognitionOptions, with_recognition_options
from platewatch.pipeline.errors import PlatewatchError

if TYPE_CHECKING:
    from platewatch.app.cameras.setup.check import CheckReport


@with_recognition_options
def check(
    options: RecognitionOptions,
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE", help="A URL, a file, a webcam's number, or a camera's name."
        ),
    ],
    seconds: Annotated[float, typer.Option(min=1, max=600, help="How long to watch.")] = 8,
    as_json: JsonOption = False,
) -> None:
    """Say whether a camera connects, and whether its plates are large and sharp enough."""
    settings = options.settings()
    from platewatch.app.cameras.fleet import recognizer_for
    from platewatch.app.cameras.setup.check import check_camera
    from platewatch.app.settings.cameras import cameras_from_arguments
    from platewatch.app.stills.recognition import build_recognizer

    config = settings.camera_named(source) or cameras_from_arguments([source])[0]
    recognizer = recognizer_for(config, build_recognizer(settings), settings.formats)
    if sys.stderr.isatty():
        print(f"Watching for {seconds:g} s...", file=sys.stderr)
    report = check_camera(config, recognizer, seconds)
    (_print_json if as_json else _print_text)(str(config.source), report)
    if report.error:
        raise PlatewatchError(f"{config.source}: {report.error}")


def _print_json(source: str, report: "CheckReport") -> None:
    facts = {name: value for name, value in asdict(report).items() if name != "jpeg"}
    print(json.dumps({"source": source} | facts, ensure_ascii=False))


def _print_text(source: str, report: "CheckReport") -> None:
    if not report.codec:
        return
    print(f"Source   {source}")
    print(f"Video    {report.codec}, {report.width}x{report.height}, {report.fps:g} fps")
    width = f", about {report.plate_width_px:.0f} px wide" if report.plate_width_px else ""
    print(f"Plates   {', '.join(report.plates) or 'none read'}{width}")
    at_rest = f", and {report.cores_at_rest:.0%} at rest" if report.cores_at_rest else ""
    print(
        f"CPU      {report.cores:.0%} of a core{at_rest}; this machine has {report.machine_cores}"
    )
    for advice in report.advice or ["Plates are large and sharp enough: nothing to change."]:
        print(f"Advice   {advice}")
