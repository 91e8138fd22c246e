"""The store, as the rest of the service sees it. All of it blocks, and any thread may call it."""

from typing import Self

from sqlalchemy import Connection

from platewatch.app.clock import Clock
from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.accounts import Accounts
from platewatch.app.storage.cameras import Cameras
from platewatch.app.storage.database.connect import open_database
from platewatch.app.storage.database.tables import Counter, Note
from platewatch.app.storage.lists import Lists
from platewatch.app.storage.log import EventLog, Feed
from platewatch.app.storage.names import Names
from platewatch.app.storage.passes.labelled import LabelledPlates
from platewatch.app.storage.passes.maintenance import Maintenance
from platewatch.app.storage.passes.table import Passes
from platewatch.app.storage.rules import Rules


class Store:
    def __init__(self, settings: StorageSettings) -> None:
        """Opens the database, making or upgrading it as needed."""
        self.database = open_database(settings)
        with self.database.read() as connection:
            self.clock = Clock(Note.STEADY_TIME.read(connection))
        self.names = Names(self.database)
        self.passes = Passes(self.database, self.names)
        self.labelled = LabelledPlates(self.database)
        self.lists = Lists(self.database)
        self.cameras = Cameras(self.database)
        self.rules = Rules(self.database)
        self.accounts = Accounts(self.database)
        self.log = EventLog(self.database)
        self.feed = Feed(self.log)
        self.maintenance = Maintenance(self.database, self.clock, settings)
        self.database.listen(self.feed.wake)
        self.maintenance.start()

    def note_time(self, connection: Connection) -> None:
        """By this the next start judges the clock. It always writes, so it also proves the disk."""
        steady = self.clock.steady_time
        Note.STEADY_TIME.write(
            connection, steady.timestamp() if steady else Note.STEADY_TIME.read(connection)
        )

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
