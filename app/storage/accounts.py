"""The stored accounts."""

from platewatch.app.storage.database.base import Database


class Accounts:
    def __init__(self, database: Database) -> None:
        self._database = database
