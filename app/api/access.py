"""What each role may do. The guard has already found the caller's role."""

from ipaddress import ip_address
from typing import Annotated

from fastapi import Depends, HTTPException
from fastapi.requests import HTTPConnection
from fastapi.security import HTTPBearer

from app.api.tokens import Role


class _Caller(HTTPBearer):
    """A security scheme, so that OpenAPI shows which routes need a token."""

    async def __call__(self, connection: HTTPConnection) -> Role:  # type: ignore[override]
        role: Role | None = connection.state.role
        if role is None:
            raise unauthorised("a valid token is needed, as `Authorization: Bearer TOKEN`")
        return role


CallerRole = Annotated[Role, Depends(_Caller(scheme_name="token"))]


def unauthorised(detail: str) -> HTTPException:
    return HTTPException(401, detail, headers={"WWW-Authenticate": "Bearer"})


async def require_admin(role: CallerRole) -> None:
    if role != Role.ADMIN:
        raise HTTPException(403, "this needs the admin token")


async def readers_read_and_admins_write(connection: HTTPConnection, role: CallerRole) -> None:
    if connection.scope.get("method", "GET") not in ("GET", "HEAD"):
        await require_admin(role)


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
