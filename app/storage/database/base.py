"""What the store needs of a database. All that differs between the two is behind this class."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from enum import IntEnum, StrEnum
from typing import Any

from sqlalchemy import URL, Column, Connection, Row, Select, Table, create_engine, insert
from sqlalchemy.exc import DBAPIError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from platewatch.app.storage.errors import StoreError, StoreUnavailableError

PAGE_ROWS = 1000

AnyRow = Row[*tuple[Any, ...]]


class Scope(IntEnum):
    """Transactions that write in one scope run one at a time, across all processes."""

    PASSES = 1
    LISTS = 2
    CAMERAS = 3
    BOOKMARKS = 4


class Room(StrEnum):
    AMPLE = "ample"
    RECORDS_ONLY = "records_only"
    NONE = "none"


def to_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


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

    def __init__(self, name: str, url: URL, **engine_options: Any) -> None:
        self.name = name
        """Fit for messages: it holds no password."""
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
        with self.read() as connection, self.writing(connection, scope):
            yield connection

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
    def announce(self, connection: Connection) -> None:
        """Have the other processes told when this transaction commits."""

    @abstractmethod
    def listen(self, on_announcement: Callable[[], None]) -> None:
        """Call back, until closed, whenever another process may have announced something."""

    @abstractmethod
    def hold_lease(self, name: str) -> bool:
        """Take a lease, or check that it is still held. False if another process has it."""

    @abstractmethod
    def release_lease(self, name: str) -> None: ...
