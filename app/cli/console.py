"""What commands print. Results go to stdout; errors and progress go to stderr."""

import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


def report_error(error: Exception | str) -> None:
    print(f"error: {error}", file=sys.stderr)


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
