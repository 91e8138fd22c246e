"""Roles, who holds them, and the sessions that browsers keep."""

import hashlib
import hmac
import secrets
import unicodedata
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import Self

from platewatch.app.clock import Instant
from platewatch.pipeline.errors import PlatewatchError

MAX_NAME_LENGTH = 64
SESSION_LIFETIME_S = 30 * 24 * 3600
KEY_PREFIX = "pwk_"


class AccountError(PlatewatchError):
    """A name or password won't do, or a change would leave nobody to manage the service."""


class Role(StrEnum):
    """Each may do all that those before it may."""

    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"

    def covers(self, needed: "Role") -> bool:
        order = list(Role)
        return order.index(self) >= order.index(needed)


class CallerKind(StrEnum):
    """`token` is one from the settings. `local` is open loopback, or the command line."""

    USER = "user"
    KEY = "key"
    TOKEN = "token"
    LOCAL = "local"


@dataclass(frozen=True, slots=True)
class Caller:
    name: str
    kind: CallerKind
    role: Role


ADMIN_TOKEN = Caller("token", CallerKind.TOKEN, Role.ADMIN)
READ_TOKEN = Caller("read_token", CallerKind.TOKEN, Role.VIEWER)
OPEN_LOOPBACK = Caller("local", CallerKind.LOCAL, Role.ADMIN)
COMMAND_LINE = Caller("command line", CallerKind.LOCAL, Role.ADMIN)
_RESERVED_NAMES = {each.name for each in (ADMIN_TOKEN, READ_TOKEN, OPEN_LOOPBACK, COMMAND_LINE)}


@dataclass(frozen=True, slots=True)
class Account:
    """A user or an API key. No two share a name, so the audit log is never in doubt."""

    caller: Caller
    secret_hash: str = field(repr=False)
    created: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass(frozen=True, slots=True)
class Session:
    """A signed-in browser. It is kept under its cookie's digest, so a backup signs nobody in."""

    holder: str
    """The folded name of an account or a token."""
    seal: str = field(repr=False)
    """Ties it to the holder's secret, so that it ends when that changes."""
    opened: Instant

    @classmethod
    def open(cls, holder: Caller, secret: str) -> tuple[str, Self]:
        """A new cookie, and its session."""
        cookie = secrets.token_urlsafe(32)
        return cookie, cls(folded(holder.name), _seal(cookie, secret), Instant.now())

    @property
    def has_expired(self) -> bool:
        return self.opened.age_s >= SESSION_LIFETIME_S

    def holds(self, cookie: str, secret: str) -> bool:
        return hmac.compare_digest(self.seal, _seal(cookie, secret)) and not self.has_expired


def _seal(cookie: str, secret: str) -> str:
    return hmac.digest(cookie.encode(errors="replace"), secret.encode(), "sha256").hex()


def new_key() -> str:
    return KEY_PREFIX + secrets.token_urlsafe(32)


def digest(random_secret: str) -> str:
    """Keys and cookies can't be guessed, so they need no slow hash."""
    return hashlib.sha256(random_secret.encode(errors="replace")).hexdigest()


def folded(name: str) -> str:
    """Two names are the same whatever their case and spacing."""
    return _tidy(name).casefold()


def checked_name(typed: str) -> str:
    name = _tidy(typed)
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise AccountError(f"a name has 1 to {MAX_NAME_LENGTH} characters")
    if not name.isprintable() or {"/", "\\"} & set(name) or not name.strip("."):
        raise AccountError("a name has no slashes or invisible characters, and is not only dots")
    if folded(name) in _RESERVED_NAMES:
        raise AccountError(f"the audit log uses the name {name!r} itself: choose another")
    return name


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).split())
