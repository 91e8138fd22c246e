"""Who a token or a sign-in cookie stands for, and what each role may do."""

import hmac
import logging
import os
import secrets
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Self

from fastapi import Depends, HTTPException
from fastapi.requests import HTTPConnection
from fastapi.security import HTTPBearer

from platewatch.app.accounts.identity import Role as Role
from platewatch.app.errors import UsageError
from platewatch.app.settings.server import ServerSettings

COOKIE_LIFETIME_S = 30 * 24 * 3600

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Tokens:
    """With none, every caller is an admin."""

    by_role: dict[Role, str] = field(repr=False)

    @classmethod
    def of(cls, settings: ServerSettings, token_file: Path, on_loopback: bool) -> Self:
        given = {Role.ADMIN: settings.token, Role.VIEWER: settings.read_token}
        tokens = {role: token.get_secret_value() for role, token in given.items() if token}
        if Role.ADMIN not in tokens and (tokens or not on_loopback):
            tokens[Role.ADMIN] = _kept_token(token_file)
        return cls(tokens)

    @property
    def required(self) -> bool:
        return bool(self.by_role)

    def role_of_token(self, offered: str) -> Role | None:
        return next((role for role, token in self.by_role.items() if _same(offered, token)), None)

    def cookie(self, role: Role, now_s: float) -> str:
        """Signed with the token, so it holds in every API process until the token changes."""
        return self._signed(role, str(int(now_s + COOKIE_LIFETIME_S)))

    def role_of_cookie(self, cookie: str, now_s: float) -> Role | None:
        expiry_s = cookie.partition(".")[0]
        for role in self.by_role:
            if _same(cookie, self._signed(role, expiry_s)) and now_s < int(expiry_s):
                return role
        return None

    def _signed(self, role: Role, expiry_s: str) -> str:
        signature = hmac.digest(self.by_role[role].encode(), expiry_s.encode(), "sha256")
        return f"{expiry_s}.{signature.hex()}"


def _same(offered: str, secret: str) -> bool:
    return hmac.compare_digest(offered.encode(errors="replace"), secret.encode())


def _kept_token(path: Path) -> str:
    """Made on the first start, in a file that only its owner can read."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(path, "a+", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.seek(0)
            if not (token := file.read().strip()):
                print(token := secrets.token_urlsafe(32), file=file)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}; set PLATEWATCH_TOKEN instead") from error
    logger.info("No admin token is set, so the one in %s is used", path)
    return token


class _Caller(HTTPBearer):
    """A security scheme, so that OpenAPI shows which routes need a token."""

    async def __call__(self, connection: HTTPConnection) -> Role:  # type: ignore[override]
        role: Role | None = connection.state.role
        if role is None:
            raise unauthorised("a valid token is needed, as `Authorization: Bearer TOKEN`")
        return role


_CALLER = _Caller(scheme_name="token")
CallerRole = Annotated[Role, Depends(_CALLER)]


def unauthorised(detail: str) -> HTTPException:
    return HTTPException(401, detail, headers={"WWW-Authenticate": "Bearer"})


@dataclass(frozen=True, slots=True)
class _Needs:
    role: Role

    async def __call__(self, role: CallerRole) -> None:
        if not role.covers(self.role):
            raise HTTPException(403, f"this needs the {self.role} role, and yours is {role}")


async def _anyone() -> None:
    pass


ANYONE = Depends(_anyone)
VIEWER = Depends(_Needs(Role.VIEWER))
OPERATOR = Depends(_Needs(Role.OPERATOR))
ADMIN = Depends(_Needs(Role.ADMIN))


async def unless_declared(connection: HTTPConnection) -> None:
    """On a route that declares nothing, viewers read and admins write."""
    declared = connection.scope["route"].dependencies
    if not any(access in declared for access in (ANYONE, RECOGNITION, VIEWER, OPERATOR, ADMIN)):
        reads = connection.scope.get("method", "GET") in ("GET", "HEAD")
        await _Needs(Role.VIEWER if reads else Role.ADMIN)(await _CALLER(connection))


def require_recognition_access(connection: HTTPConnection) -> None:
    """Recognising stores nothing, so any role may, and so may the addresses in the settings."""
    if connection.state.role is None and not _is_from_recognition_address(connection):
        raise unauthorised("a valid token is needed, or this address in recognition_addresses")


def _is_from_recognition_address(connection: HTTPConnection) -> bool:
    try:
        address = ip_address(connection.client.host if connection.client else "")
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    networks = connection.app.state.service.settings.recognition_addresses
    return any(address in network for network in networks)


RECOGNITION = Depends(require_recognition_access)
