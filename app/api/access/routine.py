"""Database work in the background, for which a request may wait, but never for long."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from platewatch.app.storage.errors import StoreError

PATIENCE_S = 2

Result = TypeVar("Result")

logger = logging.getLogger(__name__)


class Routine:
    """Runs a job at intervals, and at once when asked. For the event loop alone."""

    def __init__(self, job: Callable[[], Awaitable[None]], interval_s: float) -> None:
        self._job = job
        self._interval_s = interval_s
        self._wanted = asyncio.Event()
        self._next_run = asyncio.Event()
        self._busy_since_s: float | None = None
        self.error: str | None = None
        """Why the last run failed."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        task = asyncio.create_task(self._repeat())
        try:
            yield
            await self.catch_up()
        finally:
            task.cancel()

    async def catch_up(self, patience_s: float = PATIENCE_S) -> None:
        """Wait for a run that starts from now on. Behind one that is stuck, nobody waits."""
        self._wanted.set()
        busy_s = time.monotonic() - self._busy_since_s if self._busy_since_s else 0
        await wait_for(self._next_run, patience_s - busy_s)

    async def _repeat(self) -> None:
        while True:
            await wait_for(self._wanted, self._interval_s)
            self._wanted.clear()
            this_run, self._next_run = self._next_run, asyncio.Event()
            self._busy_since_s = time.monotonic()
            try:
                await self._job()
                self.error = None
            except Exception as error:
                if not isinstance(error, StoreError) and not self.error:
                    logger.exception("A background job failed, and will be tried again")
                self.error = str(error) or type(error).__name__
            self._busy_since_s = None
            this_run.set()


async def wait_for(event: asyncio.Event, timeout_s: float) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout_s):
            await event.wait()


async def in_own_thread(work: Callable[[], Result]) -> Result:
    """It queues behind no request, and a frozen database does not hold up the service's end."""
    return await to_thread.run_sync(work, abandon_on_cancel=True, limiter=CapacityLimiter(1))
