"""Managing users and API keys."""

from collections.abc import Callable
from datetime import datetime
from functools import partial
from typing import Annotated, Self, TypeVar

from anyio import to_thread
from fastapi import APIRouter
from pydantic import BaseModel, Field

from platewatch.app.accounts.identity import (
    Account,
    Caller,
    CallerKind,
    Role,
    checked_name,
    digest,
    new_key,
)
from platewatch.app.api.access.audit import Audit
from platewatch.app.api.access.callers import Callers
from platewatch.app.api.access.roles import ADMIN
from platewatch.app.api.access.session import CallersDep, PasswordsDep, Secret
from platewatch.app.api.dependencies import StoreDep
from platewatch.app.api.errors import refusals

Result = TypeVar("Result")
Name = Annotated[str, Field(max_length=200, examples=["ann"])]

router = APIRouter(prefix="/v1", tags=["Users and keys"], dependencies=[ADMIN])


class AccountShape(BaseModel, frozen=True):
    """A user or an API key."""

    name: Name
    role: Role
    created: datetime

    @classmethod
    def of(cls, account: Account, **more: str) -> Self:
        caller = account.caller
        return cls(name=caller.name, role=caller.role, created=account.created, **more)


class AccountsShape(BaseModel, frozen=True):
    items: list[AccountShape]


class IssuedKeyShape(AccountShape, frozen=True):
    key: str = Field(description="Send it as `Authorization: Bearer KEY`. It is never shown again.")


class NewKey(BaseModel, frozen=True, extra="forbid"):
    name: Name
    role: Role = Role.VIEWER


class NewUser(NewKey, frozen=True):
    password: Secret = Field(description="Of 10 to 200 characters.")


class UserChange(BaseModel, frozen=True, extra="forbid"):
    role: Role | None = None
    password: Secret | None = None


async def _listed(callers: Callers, kind: CallerKind) -> AccountsShape:
    await callers.refreshing.catch_up()
    return AccountsShape(items=[AccountShape.of(each) for each in callers.roster.of_kind(kind)])


async def _settled(callers: Callers, change: Callable[..., Result]) -> Result:
    """With no token to fall back on, some user must be an admin."""
    result = await to_thread.run_sync(partial(change, keep_an_admin=not callers.tokens.by_name))
    await callers.settle()
    return result


def _role(account: Account) -> dict[str, Role]:
    return {"role": account.caller.role}


@router.get("/users")
async def list_users(callers: CallersDep) -> AccountsShape:
    """The people who can sign in."""
    return await _listed(callers, CallerKind.USER)


@router.post("/users", status_code=201, responses=refusals(409))
async def add_user(
    new: NewUser, callers: CallersDep, passwords: PasswordsDep, store: StoreDep, audit: Audit
) -> AccountShape:
    """Add a user. On open loopback the first must be an admin, and from then on all sign in."""
    caller = Caller(checked_name(new.name), CallerKind.USER, new.role)
    user = Account(caller, await passwords.hash(new.password))
    await _settled(callers, partial(store.accounts.add, user))
    audit("user.created", caller.name, after=_role(user))
    return AccountShape.of(user)


@router.patch("/users/{name}", responses=refusals(404))
async def change_user(
    name: str,
    change: UserChange,
    callers: CallersDep,
    passwords: PasswordsDep,
    store: StoreDep,
    audit: Audit,
) -> AccountShape:
    """Give a user another role or a new password. A new password ends their sessions."""
    hashed = None if change.password is None else await passwords.hash(change.password)
    old, new = await _settled(
        callers, partial(store.accounts.change_user, name, role=change.role, password_hash=hashed)
    )
    if old.caller != new.caller:
        audit("user.changed", new.caller.name, before=_role(old), after=_role(new))
    if hashed:
        audit("user.password_changed", new.caller.name)
    return AccountShape.of(new)


@router.delete("/users/{name}", status_code=204, responses=refusals(404))
async def delete_user(name: str, callers: CallersDep, store: StoreDep, audit: Audit) -> None:
    """Remove a user, and end their sessions. What they did stays in the audit log."""
    user = await _settled(callers, partial(store.accounts.remove, CallerKind.USER, name))
    audit("user.deleted", user.caller.name, before=_role(user))


@router.delete("/users/{name}/sessions", status_code=204, responses=refusals(404))
async def sign_out_user(name: str, callers: CallersDep, store: StoreDep, audit: Audit) -> None:
    """Sign a user out of every browser."""
    user = await to_thread.run_sync(store.accounts.sign_out_user, name)
    await callers.settle()
    audit("user.signed_out", user.caller.name)


@router.get("/keys")
async def list_keys(callers: CallersDep) -> AccountsShape:
    """The API keys, without their secrets."""
    return await _listed(callers, CallerKind.KEY)


@router.post("/keys", status_code=201, responses=refusals(409))
async def add_key(
    new: NewKey, callers: CallersDep, store: StoreDep, audit: Audit
) -> IssuedKeyShape:
    """Make an API key."""
    secret = new_key()
    key = Account(Caller(checked_name(new.name), CallerKind.KEY, new.role), digest(secret))
    await _settled(callers, partial(store.accounts.add, key))
    audit("key.created", key.caller.name, after=_role(key))
    return IssuedKeyShape.of(key, key=secret)


@router.delete("/keys/{name}", status_code=204, responses=refusals(404))
async def revoke_key(name: str, callers: CallersDep, store: StoreDep, audit: Audit) -> None:
    """Revoke a key, and end its websockets and sessions."""
    key = await _settled(callers, partial(store.accounts.remove, CallerKind.KEY, name))
    audit("key.revoked", key.caller.name, before=_role(key))
