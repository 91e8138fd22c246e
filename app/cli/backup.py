"""`platewatch backup`."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from platewatch.app.cli.console import progress_bar
from platewatch.app.cli.options import ConfigOption, DatabaseOption, DataDirOption


def backup(
    folder: Annotated[Path, typer.Argument(help="A new folder. It can be served as --data-dir.")],
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    database: DatabaseOption = None,
) -> None:
    """Copy the whole store, even while the service runs."""
    from platewatch.app.settings.load import load_settings
    from platewatch.app.storage.database.connect import find_database
    from platewatch.app.storage.transfer import back_up

    settings = load_settings(config, data_dir=data_dir, database=database)
    with closing(find_database(settings)) as source, progress_bar() as bar:
        task = bar.add_task("Copying", total=None)
        path = back_up(
            source,
            folder.expanduser(),
            lambda done, total: bar.update(task, completed=done, total=total),
        )
    print(f"Backed up {source.name} to {path} ({path.stat().st_size / 1e6:,.1f} MB)")
