"""Every refusal is JSON with a `detail` that names the cause, and never repeats the input."""

from http import HTTPStatus
from typing import Any, TypeVar

from fastapi import FastAPI, HTTPException
from fastapi.exceptions import RequestValidationError, WebSocketRequestValidationError
from fastapi.requests import HTTPConnection
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.requests import ClientDisconnect

from platewatch.app.service.registry import CameraFixedError
from platewatch.app.stills.images import ImageTooLargeError
from platewatch.app.storage.accounts import NoSuchAccountError
from platewatch.app.storage.errors import NameTakenError, NoSuchListError, StoreError
from platewatch.pipeline.errors import PlatewatchError

MAX_FAULTS_SHOWN = 20
STATUS_OF_ERROR: dict[type[PlatewatchError], int] = {
    NoSuchAccountError: 404,
    NoSuchListError: 404,
    NameTakenError: 409,
    CameraFixedError: 409,
    ImageTooLargeError: 413,
    StoreError: 503,
}

Found = TypeVar("Found")


class Fault(BaseModel, frozen=True):
    loc: list[str | int] = Field(examples=[["query", "limit"]])
    msg: str = Field(examples=["Input should be less than or equal to 1000"])
    type: str = Field(examples=["less_than_equal"])


class Refusal(BaseModel, frozen=True):
    detail: str | list[Fault] = Field(description="The cause, or one for each wrong field.")


def refusals(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """For a route's `responses`."""
    return {s: {"model": Refusal, "description": HTTPStatus(s).phrase} for s in statuses}


def found(value: Found | None, what: str) -> Found:
    if value is None:
        raise HTTPException(404, f"no such {what}")
    return value


def add_error_handlers(app: FastAPI) -> None:
    app.exception_handler(PlatewatchError)(_refuse)
    app.exception_handler(ClientDisconnect)(_nobody_is_listening)
    app.exception_handler(RequestValidationError)(_refuse_fields)
    app.exception_handler(WebSocketRequestValidationError)(_refuse_fields)


async def _refuse(_: HTTPConnection, error: PlatewatchError) -> JSONResponse:
    statuses = (status for kind, status in STATUS_OF_ERROR.items() if isinstance(error, kind))
    return JSONResponse({"detail": _encodable(str(error))}, next(statuses, 422))


async def _refuse_fields(_: HTTPConnection, error: RequestValidationError) -> JSONResponse:
    """FastAPI's own reply quotes the input, which may be a password."""
    faults = [
        Fault(
            loc=[_encodable(part) if isinstance(part, str) else part for part in fault["loc"]],
            msg=_encodable(fault["msg"]).removeprefix("Value error, "),
            type=fault["type"],
        )
        for fault in error.errors()[:MAX_FAULTS_SHOWN]
    ]
    return JSONResponse(Refusal(detail=faults).model_dump(), 422)


async def _nobody_is_listening(_: HTTPConnection, error: ClientDisconnect) -> JSONResponse:
    return JSONResponse({"detail": "the body was cut short"}, 400)


def _encodable(text: str) -> str:
    """JSON lets a client send half of a surrogate pair, which UTF-8 can't send back."""
    return text.encode(errors="replace").decode()
