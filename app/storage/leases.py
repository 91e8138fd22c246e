"""Leases as PostgreSQL's advisory locks, which end when their holder's session does."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import BigInteger, ColumnElement, Connection, Engine, func, literal, select
from sqlalchemy.exc import DBAPIError


class Leases:
    """All of one process's leases share a session."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._lock = threading.RLock()
        self._connection: Connection | None = None
        self._held: set[str] = set()

    def hold(self, name: str) -> bool:
        with self._session() as connection:
            # For one that was taken, any answer shows that the session, and so the lease, lives.
            ask = literal(True) if name in self._held else func.pg_try_advisory_lock(_key(name))
            if connection.scalar(select(ask)):
                self._held.add(name)
            return name in self._held

    def release(self, name: str) -> None:
        if name in self._held:
            with suppress(DBAPIError), self._session() as connection:
                self._held.discard(name)
                connection.scalar(select(func.pg_advisory_unlock(_key(name))))

    def release_all(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.invalidate()
                self._connection.close()
            self._connection = None
            self._held.clear()

    @contextmanager
    def _session(self) -> Iterator[Connection]:
        with self._lock:
            try:
                self._connection = self._connection or self._engine.connect()
                yield self._connection
            except DBAPIError:
                self.release_all()
                raise


def _key(name: str) -> ColumnElement[int]:
    digest = hashlib.blake2b(name.encode(), digest_size=8).digest()
    return literal(int.from_bytes(digest, signed=True), BigInteger)
