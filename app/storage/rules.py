"""The stored rules."""

from platewatch.app.storage.database.base import Database


class Rules:
    def __init__(self, database: Database) -> None:
        self._database = database
