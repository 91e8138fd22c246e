"""The options that commands share."""

import inspect
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

if TYPE_CHECKING:
    from platewatch.app.settings.root import Settings

ConfigOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", envvar="PLATEWATCH_CONFIG", help="A TOML file of settings."),
]
DataDirOption = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where passes and pictures are kept.")
]
DatabaseOption = Annotated[
    str | None, typer.Option(metavar="URL", help="PostgreSQL, in place of SQLite in --data-dir.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def _option(*names: str, help: str, metavar: str | None = None) -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel="Recognition")


@dataclass(frozen=True, slots=True)
class RecognitionOptions:
    config: ConfigOption = None
    engine: Annotated[
        Literal["neural", "classic", "classic-published"] | None, _option(help="Which engine.")
    ] = None
    regions: Annotated[
        list[str] | None,
        _option("--region", metavar="CODE", help="Expect its plates: ru, eu, us... Repeatable."),
    ] = None
    workers: Annotated[
        int | None, _option(metavar="N", help="The most threads that recognise.")
    ] = None
    min_confidence: Annotated[
        float | None, _option(metavar="0..1", help="Drop reads that are less sure than this.")
    ] = None
    model_dir: Annotated[
        Path | None, _option(metavar="DIR", help="Models made by `platewatch train`.")
    ] = None

    def settings(self, **other_options: Any) -> "Settings":
        """The settings, overruled by these options and by the command's own."""
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or importing NumPy starts a thread a core
        from platewatch.app.settings.load import load_settings

        return load_settings(**asdict(self), **other_options)


def with_recognition_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the shared options. It receives them together, as its first argument."""
    shared = inspect.signature(RecognitionOptions).parameters
    _, *own = inspect.signature(command).parameters.values()
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in [*own, *shared.values()]]

    @wraps(command)
    def wrapper(**given: Any) -> None:
        command(RecognitionOptions(**{name: given.pop(name) for name in shared}), **given)

    wrapper.__dict__["__signature__"] = inspect.Signature(parameters)
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
