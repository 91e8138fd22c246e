"""Tables and plots."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from platewatch.app.cli.console import print_table


def report(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}")
    print_table(headings, rows)


@contextmanager
def panels(path: Path, count: int, width_in: float = 3.4) -> Iterator[list[Axes]]:
    """Plots side by side, saved as an SVG that is the same on every run."""
    with rc_context({"font.size": 8, "svg.fonttype": "none", "svg.hashsalt": "platewatch"}):
        figure = Figure(figsize=(width_in * count, 3), layout="constrained")
        yield list(figure.subplots(1, count, squeeze=False)[0])
        figure.savefig(path, metadata={"Date": None, "Creator": None})
