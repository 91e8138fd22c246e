"""Vehicles arrive at a gate whose relay fails in every way, while the service is killed."""

import tempfile
from contextlib import ExitStack
from typing import Annotated

import typer

from platewatch.app.cli.console import print_table
from tests.app.delivery.kills import QUICK_ANSWERS, SLOW_ANSWERS, run
from tests.support.postgres import PostgresServer


def main(
    arrivals: int = 1000,
    kills: int = 50,
    processes: Annotated[int, typer.Option(help="More than one share a PostgreSQL.")] = 1,
    seed: int = 0,
) -> None:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        settings = {"data_dir": folder}
        if processes > 1:
            settings["database"] = stack.enter_context(PostgresServer()).new_database()
        found = run(settings, arrivals, kills, QUICK_ANSWERS + SLOW_ANSWERS, processes, seed)
    rows = [[*map(str, (*key, count))] for key, count in sorted(found.outcomes.items())]
    print_table(["the pass shows", "calls", "entitled arrivals"], rows)
    counts = {name: count for name, count in vars(found).items() if name != "outcomes"}
    print(", ".join(f"{name.replace('_', ' ')}: {count}" for name, count in counts.items()))
    raise typer.Exit(bool(found.faults))


if __name__ == "__main__":
    typer.run(main)
