"""How a route records what its caller did: `audit("list.deleted", name, before=old)`."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from datetime import timedelta
from typing import Annotated

from fastapi import Depends
from fastapi.requests import HTTPConnection

from platewatch.app.accounts.audit import AuditEntry
from platewatch.app.api.access.roles import address_of
from platewatch.app.api.access.routine import Routine, in_own_thread
from platewatch.app.storage.audit import AuditLog
from platewatch.app.storage.store import Store
from platewatch.pipeline.alphabet import normalise

WRITE_INTERVAL_S = 0.5
EXPIRY_INTERVAL_S = 3600
MAX_WAITING = 20_000
ERASURE_PATIENCE_S = 30

Erasure = frozenset[str]


class AuditWriter:
    """Writes in the background, so that neither a search nor a full disk waits for the log."""

    def __init__(self, store: Store, kept: timedelta) -> None:
        self.log = AuditLog(store.database)
        self.is_shared = store.database.is_shared
        self.writing = Routine(self._write_what_waits, WRITE_INTERVAL_S)
        self._clock = store.clock
        self._kept = kept
        self._waiting: deque[AuditEntry | Erasure] = deque()
        self._lost = 0
        self._expiry_due_s = 0.0

    @property
    def problem(self) -> str | None:
        if not (self.writing.error and self._waiting):
            return None
        lost = f", and {self._lost} entries are lost" if self._lost else ""
        return f"the audit log is not being stored{lost}: {self.writing.error}"

    def submit(self, item: AuditEntry | Erasure) -> None:
        """From any thread."""
        if len(self._waiting) < MAX_WAITING or not isinstance(item, AuditEntry):
            self._waiting.append(item)
        else:
            self._lost += 1

    async def _write_what_waits(self) -> None:
        if self._waiting:
            await in_own_thread(self._write)
        elif time.monotonic() >= self._expiry_due_s and (now := self._clock.steady_time):
            self._expiry_due_s = time.monotonic() + EXPIRY_INTERVAL_S
            if await in_own_thread(lambda: self.log.expire(now, self._kept)):
                self._expiry_due_s = 0

    def _write(self) -> None:
        items, lost = self._waiting.copy(), self._lost
        entries: list[AuditEntry] = []
        for item in items:
            if isinstance(item, AuditEntry):
                entries.append(item)
            else:
                entries = [entry.without(item) for entry in entries]
                self.log.erase(item)
        if lost:
            entries.append(AuditEntry.of(None, "", "audit.overflowed", after={"lost": lost}))
        if entries:
            self.log.append(entries)
        self._lost -= lost
        for _ in items:
            self._waiting.popleft()


class Auditor:
    """Records in the name of one request's caller. Its calls never block."""

    def __init__(self, writer: AuditWriter, connection: HTTPConnection) -> None:
        self._writer = writer
        self._connection = connection
        self._must_be_stored = False
        self._erased: Erasure = frozenset()

    @property
    def actor(self) -> str:
        """The caller's name."""
        caller = self._connection.state.caller
        return str(caller.name) if caller else ""

    def __call__(
        self, action: str, subject: str = "", *, before: object = None, after: object = None
    ) -> None:
        """`action` is `thing.verb`. The states are models, dataclasses or plain data."""
        caller, address = self._connection.state.caller, address_of(self._connection)
        self._writer.submit(AuditEntry.of(caller, address, action, subject, before, after))
        self._must_be_stored |= not action.endswith(".searched")

    def erase_plate(self, *texts: str, passes: int) -> None:
        """Take these plates out of the whole log, and record who erased how many passes."""
        if plates := frozenset(filter(None, map(normalise, texts))):
            self._erased |= plates
            self._writer.submit(plates)
        self("plate.erased", after={"plates": len(plates), "passes": passes})

    async def finish(self) -> None:
        """A change is in the log before its caller hears that it was made."""
        if self._erased:
            if self._writer.is_shared:  # another process may have had a search waiting
                await asyncio.sleep(2 * WRITE_INTERVAL_S)
                self._writer.submit(self._erased)
            await self._writer.writing.catch_up(ERASURE_PATIENCE_S)
        elif self._must_be_stored:
            await self._writer.writing.catch_up()


async def _auditor(connection: HTTPConnection) -> AsyncIterator[Auditor]:
    auditor = Auditor(connection.app.state.audit, connection)
    try:
        yield auditor
    finally:
        await auditor.finish()


Audit = Annotated[Auditor, Depends(_auditor, scope="function")]
