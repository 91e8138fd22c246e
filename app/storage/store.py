"""The store, as the rest of the service sees it. All of it blocks, and any thread may call it."""

from typing import Self

from app.settings.storage import StorageSettings
from app.storage.cameras import Cameras
from app.storage.connect import open_database
from app.storage.counters import Counter
from app.storage.feed import Feed
from app.storage.housekeeper import Housekeeper
from app.storage.lists import Lists
from app.storage.log import EventLog
from app.storage.passes import Passes


class Store:
    def __init__(self, settings: StorageSettings) -> None:
        """Opens the database, making or upgrading it as needed."""
        self.database = open_database(settings)
        self.passes = Passes(self.database)
        self.lists = Lists(self.database)
        self.cameras = Cameras(self.database)
        self.log = EventLog(self.database)
        self.feed = Feed(self.log)
        self.housekeeper = Housekeeper(self.database, settings)
        self.database.listen(self.feed.wake)
        self.housekeeper.start()

    def picture_bytes(self) -> int:
        with self.database.read() as connection:
            return Counter.PICTURE_BYTES.read(connection)

    def close(self) -> None:
        self.housekeeper.stop()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
