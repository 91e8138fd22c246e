"""Browsers trade a token for a cookie that scripts can't read and other sites can't send."""

import time

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, SecretStr

from platewatch.app.api.access.guard import COOKIE
from platewatch.app.api.access.roles import COOKIE_LIFETIME_S, Role, Tokens, unauthorised
from platewatch.app.api.errors import refusals

router = APIRouter(prefix="/v1/session", tags=["Session"])


class SignIn(BaseModel, frozen=True):
    token: SecretStr


class SessionShape(BaseModel, frozen=True):
    role: Role | None = Field(description="Null until the caller signs in.")
    token_required: bool = Field(description="False on loopback with no token set.")


@router.get("")
async def get_session(request: Request) -> SessionShape:
    """The caller's role."""
    return SessionShape(role=request.state.role, token_required=request.app.state.tokens.required)


@router.post("", responses=refusals(401, 422))
async def sign_in(offer: SignIn, request: Request, response: Response) -> SessionShape:
    """Trade a token for a cookie that lasts 30 days."""
    tokens: Tokens = request.app.state.tokens
    if not tokens.required:
        return SessionShape(role=Role.ADMIN, token_required=False)
    if not (role := tokens.role_of_token(offer.token.get_secret_value().strip())):
        raise unauthorised("wrong token")
    response.set_cookie(
        COOKIE,
        tokens.cookie(role, time.time()),
        max_age=COOKIE_LIFETIME_S,
        secure=request.url.scheme == "https",
        httponly=True,
        samesite="strict",
    )
    return SessionShape(role=role, token_required=True)


@router.delete("", status_code=204)
async def sign_out(response: Response) -> None:
    """Remove the cookie from the browser."""
    response.delete_cookie(COOKIE, httponly=True, samesite="strict")
