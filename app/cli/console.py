"""What commands print. Results go to stdout; errors and progress go to stderr."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from typing import TYPE_CHECKING, TypeVar

import typer

from platewatch.app.errors import UsageError
from platewatch.pipeline.errors import PlatewatchError

if TYPE_CHECKING:
    from rich.progress import Progress

    from platewatch.pipeline.vehicle import Vehicle

Item = TypeVar("Item")


def report_error(error: Exception | str) -> None:
    print(f"error: {error}", file=sys.stderr)


class Failures:
    """Reports each input that cannot be read, and lets the command go on with the others."""

    def __init__(self) -> None:
        self._any = False

    def report(self, error: Exception | str) -> None:
        report_error(error)
        self._any = True

    @contextmanager
    def reported(self) -> Iterator[None]:
        try:
            yield
        except UsageError:
            raise
        except PlatewatchError as error:
            self.report(error)

    def successes(self, results: Iterable[Item | PlatewatchError]) -> Iterator[Item]:
        for result in results:
            if isinstance(result, PlatewatchError):
                self.report(result)
            else:
                yield result

    def exit_if_any(self) -> None:
        if self._any:
            raise typer.Exit(1)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Aligned columns of plain text, never wrapped or cut, so that `grep` works on them."""
    from rich.cells import cell_len

    lines = [[heading.upper() for heading in headings], *rows]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip(line, widths, strict=True)
        print("  ".join(cell + " " * (width - cell_len(cell)) for cell, width in cells).rstrip())


def progress_bar() -> "Progress":
    """A bar that shows only on a terminal and is gone when the work is done."""
    from rich.console import Console
    from rich.progress import Progress

    return Progress(
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        disable=not sys.stderr.isatty(),
        redirect_stdout=sys.stdout.isatty(),  # Rich would send piped results to the terminal
    )


def tracked(items: Iterable[Item], count: int, description: str) -> Iterator[Item]:
    """The same items, behind a progress bar where there is a terminal and more than one."""
    if count > 1 and sys.stderr.isatty():
        with progress_bar() as bar:
            yield from bar.track(items, count, description=description)
    else:
        yield from items


def in_words(vehicle: "Vehicle | None") -> str:
    """Such as "white van front". Empty if it was not looked at."""
    return (" ".join(filter(None, astuple(vehicle))) or "-") if vehicle else ""
