"""Starlette refuses a large body without saying what the limit is. This says it."""

from starlette.middleware.body_limit import MAX_BODY_SIZE_SCOPE_KEY
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 2**20
"""Unless a route sets its own."""


class NamedBodyLimit:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        held: list[Message] = []

        async def explained(message: Message) -> None:
            if message.get("status") == 413:
                held.append(message)
            elif held and b"Content Too Large" in message["body"]:
                limit_mib = scope.get(MAX_BODY_SIZE_SCOPE_KEY, MAX_BODY_BYTES) / 2**20
                reply = JSONResponse({"detail": f"the body is larger than {limit_mib:g} MiB"}, 413)
                await reply(scope, receive, send)
            else:
                if held:
                    await send(held.pop())
                await send(message)

        await self._app(scope, receive, explained if scope["type"] == "http" else send)
