"""The websocket's route: admits a subscriber, and serves it until either side is done."""

import asyncio
from contextlib import closing, suppress
from functools import partial
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, WebSocket, WebSocketDisconnect, status

from app.api.dependencies import ServiceDep
from app.api.live.hub import Hub
from app.api.live.subscription import Subscription, Wishes
from app.storage.errors import StoreError

STALL_S = 60

router = APIRouter()


@router.websocket("/v1/plates/live")
async def live(socket: WebSocket, service: ServiceDep, wishes: Annotated[Wishes, Query()]) -> None:
    hub: Hub = socket.app.state.hub
    if hub.subscribers >= (limit := service.settings.max_subscribers):
        raise HTTPException(429, f"there are {limit} subscribers already: see max_subscribers")
    with closing(Subscription(hub, service.store.log, wishes, partial(_send, socket))) as stream:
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
