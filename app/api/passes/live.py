"""The websocket: a subscriber is sent first what it missed, then events as they come."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from functools import partial
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, WebSocket, WebSocketDisconnect, status
from pydantic import Field

from platewatch.app.api.access.roles import VIEWER
from platewatch.app.api.dependencies import ServiceDep
from platewatch.app.api.passes.hub import Hub, Inbox, as_json, is_stale
from platewatch.app.passes.filter import EventFilter, singular
from platewatch.app.passes.records import Event, Gap
from platewatch.app.passes.shapes import GapShape
from platewatch.app.storage.errors import StoreError
from platewatch.app.storage.log import EventLog
from platewatch.app.storage.names import Directory

REPLAY_PAGE_SIZE = 200
STALL_S = 60

router = APIRouter()


class LiveQuery(EventFilter, frozen=True, alias_generator=singular):
    after: int | None = Field(default=None, ge=0, description="First replay all later events.")


class Subscription:
    """It has its place from the moment that it is made, and must be closed."""

    def __init__(
        self, hub: Hub, log: EventLog, query: LiveQuery, send: Callable[[str], Awaitable[None]]
    ) -> None:
        self._hub = hub
        self._log = log
        self._query = self._filter = query
        self._directory: Directory | None = None
        self._send = send
        self._inbox: Inbox = hub.join()
        self._seq = self._inbox.starts_after if query.after is None else query.after
        hub.subscribers += 1

    def close(self) -> None:
        self._hub.leave(self._inbox)
        self._hub.subscribers -= 1

    async def run(self) -> None:
        await self._check_place()
        while True:
            await self._replay(self._inbox.starts_after)
            await self._relay()
            self._inbox = self._hub.join()

    def _admits(self, item: Event | Gap) -> bool:
        if self._directory is not self._hub.directory:
            self._directory = self._hub.directory
            self._filter = self._directory.widened(self._query)
        return isinstance(item, Gap) or self._filter.admits_event(item)

    async def _check_place(self) -> None:
        """Ahead of the hub may only mean that another process was quicker. Ahead of the log not."""
        if self._seq <= self._inbox.starts_after:
            return
        async with self._hub.replays:
            newest = await asyncio.to_thread(self._log.newest_seq)
        if self._seq > newest:
            detail = f"the log ends at {newest}: this is another database, or a restored one"
            self._seq = self._inbox.starts_after
            await self._send(GapShape(seq=self._seq, detail=detail).model_dump_json())

    async def _replay(self, last_seq: int) -> None:
        while self._seq < last_seq:
            async with self._hub.replays:
                messages = await asyncio.to_thread(self._read_on, last_seq)
            for message in messages:
                await self._send(message)

    def _read_on(self, last_seq: int) -> list[str]:
        page = self._log.read(self._seq, REPLAY_PAGE_SIZE)
        missed = [item for item in page if _first_seq(item) <= last_seq]
        self._seq = (missed[-1].seq if missed else None) or last_seq
        return [as_json(item, replayed=True) for item in missed if self._admits(item)]

    async def _relay(self) -> None:
        """Returns if the inbox overflows."""
        inbox = self._inbox
        while not inbox.overflowed:
            await inbox.changed.wait()
            inbox.changed.clear()
            while inbox.notices:
                notice = inbox.notices.popleft()
                if (seq := notice.item.seq) is not None and seq <= self._seq:
                    continue
                self._seq = seq or self._seq
                if self._admits(item := notice.item):
                    await self._send(
                        as_json(item, replayed=True) if is_stale(item) else notice.json
                    )


def _first_seq(item: Event | Gap) -> int:
    return item.first_seq if isinstance(item, Gap) else item.seq or 0


@router.websocket("/v1/plates/live", dependencies=[VIEWER])
async def live(
    socket: WebSocket, service: ServiceDep, query: Annotated[LiveQuery, Query()]
) -> None:
    hub: Hub = socket.app.state.hub
    if hub.subscribers >= (limit := service.settings.max_subscribers):
        raise HTTPException(429, f"there are {limit} subscribers already: see max_subscribers")
    with closing(Subscription(hub, service.store.log, query, partial(_send, socket))) as stream:
        await socket.accept()
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(stream.run())
                await _until_closed(socket)
        except* WebSocketDisconnect:
            pass
        except* TimeoutError:
            hub.stalls += 1
        except* StoreError:
            with suppress(WebSocketDisconnect):
                await socket.close(status.WS_1013_TRY_AGAIN_LATER, "the database is out of reach")


async def _send(socket: WebSocket, message: str) -> None:
    try:
        async with asyncio.timeout(STALL_S):
            await socket.send_text(message)
    except RuntimeError:  # uvicorn has closed it over a missed ping, and not told us yet
        raise WebSocketDisconnect from None


async def _until_closed(socket: WebSocket) -> None:
    """Whatever a subscriber sends is ignored."""
    while (await socket.receive())["type"] != "websocket.disconnect":
        pass
    raise WebSocketDisconnect
