"""Browsers sign in for a cookie that scripts can't read and other sites can't send."""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Self, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field, SecretStr, model_validator

from platewatch.app.accounts.identity import (
    SESSION_LIFETIME_S,
    Account,
    Caller,
    CallerKind,
    Role,
    folded,
)
from platewatch.app.accounts.passwords import Throttle, hash_password, is_password
from platewatch.app.api.access.audit import Audit
from platewatch.app.api.access.callers import Callers
from platewatch.app.api.access.guard import COOKIE
from platewatch.app.api.access.roles import ANYONE, VIEWER, address_of, unauthorised
from platewatch.app.api.dependencies import Admission, StoreDep
from platewatch.app.api.errors import refusals
from platewatch.app.storage.errors import StoreError

MAX_WAITING_PASSWORDS = 32

Result = TypeVar("Result")
Secret = Annotated[SecretStr, Field(max_length=1000)]

router = APIRouter(prefix="/v1/session", tags=["Session"])


class Passwords:
    """One hash at a time, since each takes 64 MiB and the cameras need the cores."""

    def __init__(self) -> None:
        self.throttle = Throttle()
        self._admission = Admission(MAX_WAITING_PASSWORDS, "passwords are being checked already")
        self._turn = CapacityLimiter(1)

    async def hash(self, password: SecretStr) -> str:
        return await self._in_turn(lambda: hash_password(password.get_secret_value()))

    async def match(self, offered: SecretStr, user: Account | None) -> bool:
        password_hash = user.secret_hash if user else None
        return await self._in_turn(lambda: is_password(offered.get_secret_value(), password_hash))

    def count_attempt(self, name: str, address: str) -> None:
        if wait_s := math.ceil(self.throttle.attempt(name, address)):
            detail = f"too many wrong tries: wait {wait_s} s"
            raise HTTPException(429, detail, headers={"Retry-After": str(wait_s)})

    async def _in_turn(self, work: Callable[[], Result]) -> Result:
        with self._admission.admitted():
            return await to_thread.run_sync(work, limiter=self._turn)


async def _callers(request: Request) -> Callers:
    callers: Callers = request.app.state.callers
    return callers


async def _passwords(request: Request) -> Passwords:
    passwords: Passwords = request.app.state.passwords
    return passwords


CallersDep = Annotated[Callers, Depends(_callers)]
PasswordsDep = Annotated[Passwords, Depends(_passwords)]


class SignIn(BaseModel, frozen=True):
    """Either a user's `name` and `password`, or a `token`."""

    name: str = Field(default="", max_length=200, examples=["ann"])
    password: Secret | None = None
    token: Secret | None = Field(default=None, description="An API key, or one of the settings.")

    @model_validator(mode="after")
    def _check_one_way(self) -> Self:
        if (self.token is None) == (self.password is None) or bool(self.name) == bool(self.token):
            raise ValueError("give a name and a password, or else a token")
        return self


class SessionShape(BaseModel, frozen=True):
    role: Role | None = Field(description="Null until the caller signs in.")
    name: str | None = Field(examples=["ann"])
    kind: CallerKind | None
    token_required: bool = Field(description="False on loopback with no token and no user.")
    has_users: bool

    @classmethod
    def of(cls, caller: Caller | None, callers: Callers) -> Self:
        return cls(
            role=caller.role if caller else None,
            name=caller.name if caller else None,
            kind=caller.kind if caller else None,
            token_required=not callers.is_open,
            has_users=bool(callers.roster.of_kind(CallerKind.USER)),
        )


class PasswordChange(BaseModel, frozen=True, extra="forbid"):
    current_password: Secret
    new_password: Secret


@router.get("", dependencies=[ANYONE])
async def get_session(request: Request, callers: CallersDep) -> SessionShape:
    """Who the caller is."""
    return SessionShape.of(request.state.caller, callers)


@router.post("", dependencies=[ANYONE], responses=refusals(401, 429))
async def sign_in(
    offer: SignIn,
    request: Request,
    response: Response,
    callers: CallersDep,
    passwords: PasswordsDep,
    audit: Audit,
) -> SessionShape:
    """Trade a password or a token for a cookie that lasts 30 days."""
    if callers.is_open:
        return SessionShape.of(request.state.caller, callers)
    passwords.count_attempt(offer.name, address_of(request))
    await callers.refreshing.catch_up()
    if offer.password is None:
        user, typed = None, offer.token.get_secret_value() if offer.token else ""
        account = callers.of_bearer(typed.strip())
    else:
        user = _user(callers, offer.name)
        account = user if await passwords.match(offer.password, user) else None
    request.state.caller = account.caller if account else None
    if not account:
        # A name that nobody has may be a password in the wrong field.
        audit("session.refused", user.caller.name if user else "")
        raise unauthorised("wrong token" if offer.token else "wrong name or password")
    passwords.throttle.succeeded(offer.name, address_of(request))
    with suppress(StoreError):
        await callers.end_session(request.cookies.get(COOKIE, ""))
    _set_cookie(response, request, await callers.open_session(account))
    audit("session.opened")
    return SessionShape.of(account.caller, callers)


@router.delete("", status_code=204, dependencies=[ANYONE], responses=refusals(503))
async def sign_out(request: Request, callers: CallersDep, audit: Audit) -> Response:
    """End the cookie's session, with its websockets, in every process."""
    response, cookie = Response(status_code=204), request.cookies.get(COOKIE, "")
    if cookie and request.state.caller and not callers.is_open:
        audit("session.closed")
    try:
        await callers.end_session(cookie)
    except StoreError as error:
        response = JSONResponse({"detail": str(error)}, 503)
    response.delete_cookie(COOKIE, httponly=True, samesite="strict")
    return response


@router.put("/password", status_code=204, dependencies=[VIEWER], responses=refusals(429))
async def change_own_password(
    change: PasswordChange,
    request: Request,
    response: Response,
    callers: CallersDep,
    passwords: PasswordsDep,
    store: StoreDep,
    audit: Audit,
) -> None:
    """Change the signed-in user's password. All their sessions end, and this one is replaced."""
    if not (user := _user(callers, name := audit.actor)):
        raise HTTPException(422, "only a user has a password")
    password_hash = await passwords.hash(change.new_password)
    passwords.count_attempt(name, address_of(request))
    if not await passwords.match(change.current_password, user):
        audit("session.refused", name)
        raise HTTPException(422, "the current password is wrong")
    passwords.throttle.succeeded(name, address_of(request))
    _, changed = await to_thread.run_sync(
        lambda: store.accounts.change_user(name, password_hash=password_hash)
    )
    audit("user.password_changed", name)
    _set_cookie(response, request, await callers.open_session(changed))
    await callers.settle()


def _user(callers: Callers, name: str) -> Account | None:
    account = callers.roster.accounts.get(folded(name))
    return account if account and account.caller.kind == CallerKind.USER else None


def _set_cookie(response: Response, request: Request, cookie: str) -> None:
    # The page's own scheme counts too, since a proxy may not pass it on.
    is_https = request.url.scheme == "https" or request.headers.get("origin", "")[:6] == "https:"
    response.set_cookie(
        COOKIE, cookie, SESSION_LIFETIME_S, secure=is_https, httponly=True, samesite="strict"
    )
