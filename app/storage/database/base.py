"""What the store needs of a database. All that differs between the two is behind this class."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Any

from sqlalchemy import URL, Column, Connection, Row, Select, Table, create_engine, insert
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from platewatch.app.storage.errors import StoreError, StoreUnavailableError

PAGE_ROWS = 1000

AnyRow = Row[*tuple[Any, ...]]
Values = dict[str, Any]

_HAS_NEWS = "has_news"


class Scope(IntEnum):
    """Transactions that write in one scope run one at a time, across all processes."""

    PASSES = 1
    LISTS = 2
    CAMERAS = 3
    RULES = 5
    ACCOUNTS = 6
    AUDIT = 7
    SITES = 8


class Room(StrEnum):
    AMPLE = "ample"
    RECORDS_ONLY = "records_only"
    NONE = "none"


@dataclass(frozen=True, slots=True)
class Usage:
    used_bytes: int
    spare_bytes: int | None
    """What it may still take before pictures stop, if that is known."""


def to_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def announce(connection: Connection) -> None:
    """Have the listeners of every process called when this `Database.write` commits."""
    connection.info[_HAS_NEWS] = True


@contextmanager
def transaction(connection: Connection, begin: str) -> Iterator[None]:
    try:
        connection.exec_driver_sql(begin)
        yield
        connection.commit()
    finally:
        connection.rollback()  # of nothing, after a commit


class Database(ABC):
    _begin_snapshot: str

    is_shared: bool
    """Whether other processes may be writing to it."""

    scrub_is_due = False
    """The last `scrub` could not finish."""

    damage: str | None = None
    """What was found wrong with its files."""

    was_backup = False
    """It was made as a backup, and is now opened for the first time."""

    def __init__(self, name: str, url: URL, **engine_options: Any) -> None:
        self.name = name
        """Fit for messages: it holds no password."""
        self._on_announcement: Callable[[], None] = lambda: None
        self._engine = create_engine(
            url,
            isolation_level="AUTOCOMMIT",  # `write` and `snapshot` begin their own transactions
            hide_parameters=True,
            json_serializer=to_json,
            pool_use_lifo=True,
            **engine_options,
        )

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Each statement sees all that was committed before it."""
        with self._plain_errors(), self._engine.connect() as connection:
            yield connection

    def pages(self, query: Select[*tuple[Any, ...]], key: Column[int]) -> Iterator[AnyRow]:
        """All its rows by rising `key`, in flat memory. Between pages it holds no connection."""
        query = following = query.order_by(key).limit(PAGE_ROWS)
        while True:
            with self.read() as connection:
                rows = connection.execute(following).all()
            yield from rows
            if len(rows) < PAGE_ROWS:
                return
            following = query.where(key > getattr(rows[-1], key.name))

    @contextmanager
    def write(self, scope: Scope) -> Iterator[Connection]:
        """A transaction that is on disk when the block ends."""
        with self.read() as connection:
            with self.writing(connection, scope):
                yield connection
                if has_news := connection.info.pop(_HAS_NEWS, False):
                    self._tell_other_processes(connection)
            if has_news:
                self._on_announcement()

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """All statements see the same moment."""
        with self.read() as connection, transaction(connection, self._begin_snapshot):
            yield connection

    @contextmanager
    def _plain_errors(self) -> Iterator[None]:
        try:
            yield
        except PoolTimeoutError:
            raise StoreUnavailableError(f"{self.name}: too many queries at once") from None
        except DBAPIError as error:
            # Later lines may quote a row.
            cause = str(error.orig).partition("\n")[0]
            raise self._translate(error, f"{self.name}: {cause}") from None

    def load(self, connection: Connection, table: Table, rows: Sequence[AnyRow]) -> None:
        """Insert whole rows, in bulk."""
        connection.execute(insert(table), [row._asdict() for row in rows])

    def listen(self, on_announcement: Callable[[], None]) -> None:
        """Call back, until closed, whenever any process may have announced something."""
        self._on_announcement = on_announcement

    def close(self) -> None:
        self._engine.dispose()

    @abstractmethod
    def writing(self, connection: Connection, scope: Scope) -> AbstractContextManager[None]:
        """As `write`, on a connection from `read`."""

    @abstractmethod
    def _translate(self, error: DBAPIError, message: str) -> StoreError: ...

    @abstractmethod
    def now_us(self, connection: Connection) -> int:
        """By a clock on which all its processes agree."""

    @abstractmethod
    def room(self) -> Room: ...

    @abstractmethod
    def scrub(self) -> None:
        """Clear what deleted rows left in the database's files, as far as it can."""

    @abstractmethod
    def usage(self) -> Usage: ...

    @abstractmethod
    def spend_reserve(self) -> None:
        """If the disk is full, free the room that was held back for deleting and stopping."""

    @abstractmethod
    def look_after(self) -> None:
        """Hold room back, and look for damage. It is called every few seconds."""

    @abstractmethod
    def place(self, connection: Connection) -> str:
        """Differs in a copy of the database."""

    @abstractmethod
    def _tell_other_processes(self, connection: Connection) -> None: ...

    @abstractmethod
    def hold_lease(self, name: str) -> bool:
        """Take a lease, or check that it is still held. False if another process has it."""

    @abstractmethod
    def release_lease(self, name: str) -> None: ...
