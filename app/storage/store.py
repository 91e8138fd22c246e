"""The store, as the rest of the service sees it. All of it blocks, and any thread may call it."""

from typing import Self

from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.cameras import Cameras
from platewatch.app.storage.database.connect import open_database
from platewatch.app.storage.database.tables import Counter
from platewatch.app.storage.lists import Lists
from platewatch.app.storage.log import EventLog, Feed
from platewatch.app.storage.passes.maintenance import Maintenance
from platewatch.app.storage.passes.table import Passes


class Store:
    def __init__(self, settings: StorageSettings) -> None:
        """Opens the database, making or upgrading it as needed."""
        self.database = open_database(settings)
        self.passes = Passes(self.database)
        self.lists = Lists(self.database)
        self.cameras = Cameras(self.database)
        self.log = EventLog(self.database)
        self.feed = Feed(self.log)
        self.maintenance = Maintenance(self.database, settings)
        self.database.listen(self.feed.wake)
        self.maintenance.start()

    def picture_bytes(self) -> int:
        with self.database.read() as connection:
            return Counter.PICTURE_BYTES.read(connection)

    def close(self) -> None:
        self.maintenance.stop()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
