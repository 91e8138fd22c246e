"""The store on a PostgreSQL server, which any number of processes share."""

import hashlib
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any

from sqlalchemy import URL, BigInteger, Connection, event, func, literal, select
from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError

from app.storage.columns import to_microseconds
from app.storage.database import Database, Room, Scope, transaction
from app.storage.errors import StoreError, StoreFullError, StoreUnavailableError

CHANNEL = "platewatch_events"
LOCK_SPACE = 0x504C5754  # sets our advisory locks apart from other programs'
DISK_FULL = "53100"
PASSING_STATES = ("25P03", "25006")  # our transaction was idle too long; the server is a standby
LISTEN_STEP_S = 0.2

# With these, each end notices within 15 s that the other's machine is gone.
_CLIENT_OPTIONS = {
    "application_name": "platewatch",
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "3",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
}
_SESSION_OPTIONS = """
    SET tcp_keepalives_idle = 5;
    SET tcp_keepalives_interval = 3;
    SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = 15000;
    SET jit = off;
"""


class Postgres(Database):
    _begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    is_shared = True

    def __init__(self, url: URL) -> None:
        super().__init__(
            "PostgreSQL",
            url.set(drivername="postgresql+psycopg", query=_CLIENT_OPTIONS | dict(url.query)),
            pool_pre_ping=True,
            pool_size=6,
            max_overflow=8,
        )
        event.listen(self._engine, "connect", lambda raw, _: raw.execute(_SESSION_OPTIONS))
        self._closed = threading.Event()
        self._listener: threading.Thread | None = None
        self._leasing = threading.Lock()
        self._lease_connection: Connection | None = None
        self._leases: set[str] = set()

    def close(self) -> None:
        self._closed.set()
        if self._listener:
            self._listener.join()
        with self._leasing:
            self._drop_leases()
        super().close()

    def writing(self, connection: Connection, scope: Scope) -> AbstractContextManager[None]:
        begin = f"""
            BEGIN ISOLATION LEVEL READ COMMITTED;
            SET LOCAL idle_in_transaction_session_timeout = '30s'; -- or a frozen writer stops all
            SELECT pg_advisory_xact_lock({LOCK_SPACE}, {scope.value})
        """
        return transaction(connection, begin)

    def _translate(self, error: DBAPIError, message: str) -> StoreError:
        state = getattr(error.orig, "sqlstate", None)
        if state == DISK_FULL:
            return StoreFullError(message)
        if isinstance(error, OperationalError | InterfaceError) or state in PASSING_STATES:
            return StoreUnavailableError(message)
        return StoreError(message)

    def now_us(self, connection: Connection) -> int:
        return to_microseconds(connection.execute(select(func.now())).scalar_one())

    def room(self) -> Room:
        """The server does not tell. A write that finds no room raises `StoreFullError`."""
        return Room.AMPLE

    def scrub(self) -> None:
        """That is left to the server's own vacuum."""

    def announce(self, connection: Connection) -> None:
        connection.exec_driver_sql(f"NOTIFY {CHANNEL}")

    def listen(self, on_announcement: Callable[[], None]) -> None:
        self._listener = threading.Thread(
            target=self._listen, args=[on_announcement], name="store-listener", daemon=True
        )
        self._listener.start()

    def _listen(self, on_announcement: Callable[[], None]) -> None:
        while not self._closed.is_set():
            with suppress(StoreError, self._engine.dialect.loaded_dbapi.Error):
                self._listen_until_cut_off(on_announcement)
            self._closed.wait(LISTEN_STEP_S)

    def _listen_until_cut_off(self, on_announcement: Callable[[], None]) -> None:
        with self.read() as connection:
            try:
                connection.exec_driver_sql(f"LISTEN {CHANNEL}")
                on_announcement()  # for those made while nobody listened
                driver: Any = connection.connection.driver_connection
                while not self._closed.is_set():
                    for _ in driver.notifies(timeout=LISTEN_STEP_S):
                        on_announcement()
            finally:
                connection.invalidate()

    def has_listeners(self) -> bool:
        """Whether a service is running on this database."""
        listeners = f"""
            SELECT count(*) FROM pg_stat_activity
            WHERE datname = current_database() AND query = 'LISTEN {CHANNEL}'
        """
        with self.read() as connection:
            return bool(connection.exec_driver_sql(listeners).scalar())

    def hold_lease(self, name: str) -> bool:
        with self._lease_session() as connection:
            # A lease lasts as long as its session, so any answer shows that it is still held.
            ask = literal(True) if name in self._leases else func.pg_try_advisory_lock(_key(name))
            if connection.scalar(select(ask)):
                self._leases.add(name)
            return name in self._leases

    def release_lease(self, name: str) -> None:
        if name in self._leases:
            with suppress(StoreError), self._lease_session() as connection:
                self._leases.discard(name)
                connection.scalar(select(func.pg_advisory_unlock(_key(name))))

    @contextmanager
    def _lease_session(self) -> Iterator[Connection]:
        with self._leasing, self._plain_errors():
            try:
                self._lease_connection = self._lease_connection or self._engine.connect()
                yield self._lease_connection
            except DBAPIError:
                self._drop_leases()
                raise

    def _drop_leases(self) -> None:
        if self._lease_connection:
            self._lease_connection.invalidate()
            self._lease_connection.close()
        self._lease_connection = None
        self._leases.clear()


def _key(lease: str) -> Any:
    digest = hashlib.blake2b(lease.encode(), digest_size=8).digest()
    return literal(int.from_bytes(digest, signed=True), BigInteger)
