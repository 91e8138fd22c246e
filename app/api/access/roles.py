"""How a route declares who may call it: `dependencies=[OPERATOR]`."""

from collections.abc import Sequence
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, params
from fastapi.requests import HTTPConnection
from fastapi.routing import iter_route_contexts
from fastapi.security import HTTPBearer

from platewatch.app.accounts.identity import Role as Role


class _Bearer(HTTPBearer):
    """A security scheme, so that OpenAPI shows which routes need a token."""

    async def __call__(self, connection: HTTPConnection) -> Role:  # type: ignore[override]
        role: Role | None = connection.state.role
        if role is None:
            raise unauthorised("sign in, or send a key or token as `Authorization: Bearer TOKEN`")
        return role


_bearer = _Bearer(scheme_name="token", description="An API key, or a token from the settings.")
CallerRole = Annotated[Role, Depends(_bearer)]


def unauthorised(detail: str) -> HTTPException:
    return HTTPException(401, detail, headers={"WWW-Authenticate": "Bearer"})


def address_of(connection: HTTPConnection) -> str:
    return connection.client.host if connection.client else ""


@dataclass(frozen=True, slots=True)
class _Needs:
    role: Role

    async def __call__(self, role: CallerRole) -> None:
        if not role.covers(self.role):
            raise HTTPException(403, f"this needs the {self.role} role, and yours is {role}")


async def _anyone() -> None:
    pass


async def _recognition(connection: HTTPConnection) -> None:
    require_recognition_access(connection)


def require_recognition_access(connection: HTTPConnection) -> None:
    """Recognising stores nothing, so any role may, and so may the addresses in the settings."""
    if connection.state.role is None and not _is_from_recognition_address(connection):
        raise unauthorised("a valid token is needed, or this address in recognition_addresses")


def _is_from_recognition_address(connection: HTTPConnection) -> bool:
    try:
        address = ip_address(address_of(connection))
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    networks = connection.app.state.service.settings.recognition_addresses
    return any(address in network for network in networks)


ANYONE = Depends(_anyone)
RECOGNITION = Depends(_recognition)
VIEWER = Depends(_Needs(Role.VIEWER))
OPERATOR = Depends(_Needs(Role.OPERATOR))
ADMIN = Depends(_Needs(Role.ADMIN))

_STRICTEST_FIRST = {
    "admin": ADMIN,
    "operator": OPERATOR,
    "viewer": VIEWER,
    "recognition": RECOGNITION,
    "anyone": ANYONE,
}


def declared_access(dependencies: Sequence[params.Depends]) -> str | None:
    calls = [each.dependency for each in dependencies]
    return next((name for name, its in _STRICTEST_FIRST.items() if its.dependency in calls), None)


def check_access_is_declared(router: APIRouter) -> None:
    """A route that forgot to say would be open to everyone."""
    for route in iter_route_contexts(router.routes):
        if not declared_access(getattr(route, "dependencies", ())):
            raise TypeError(
                f"{route.path} ({route.name}) does not say who may call it: "
                "give it dependencies=[VIEWER], [OPERATOR], [ADMIN], [RECOGNITION] or [ANYONE]"
            )
