"""`platewatch move`."""

from contextlib import closing

from platewatch.app.cli.console import progress_bar
from platewatch.app.cli.options import ConfigOption, DatabaseOption, DataDirOption


def move(
    config: ConfigOption = None, data_dir: DataDirOption = None, database: DatabaseOption = None
) -> None:
    """Move the store in --data-dir to an empty PostgreSQL --database, whole."""
    from platewatch.app.settings.load import load_settings
    from platewatch.app.storage import transfer
    from platewatch.app.storage.database.connect import find_database
    from platewatch.app.storage.database.sqlite import FILE_NAME, Sqlite

    settings = load_settings(config, data_dir=data_dir, database=database)
    source, target = Sqlite(settings.data_dir / FILE_NAME), find_database(settings)
    with closing(source), closing(target), progress_bar() as bar:
        task = bar.add_task("Moving", total=None)
        rows = transfer.move(
            source, target, lambda done, total: bar.update(task, completed=done, total=total)
        )
    print(
        f"Moved to PostgreSQL. Passes: {rows['passes']:,}, events: {rows['events']:,}, "
        f"lists: {rows['lists']:,}, cameras: {rows['cameras']:,}."
    )
    print(f"{source.path} is unchanged. Delete it once the service runs well on PostgreSQL.")
