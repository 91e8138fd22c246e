"""Who a token, a key or a cookie stands for. It is answered from memory, and kept fresh."""

import asyncio
import hmac
import logging
import os
import secrets
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from platewatch.app.accounts.identity import (
    ADMIN_TOKEN,
    KEY_PREFIX,
    OPEN_LOOPBACK,
    READ_TOKEN,
    Account,
    Caller,
    Session,
    digest,
)
from platewatch.app.api.access.routine import PATIENCE_S, Routine, in_own_thread, wait_for
from platewatch.app.errors import UsageError
from platewatch.app.settings.server import ServerSettings
from platewatch.app.storage.accounts import FRESH_S
from platewatch.app.storage.errors import StoreUnavailableError
from platewatch.app.storage.store import Store

REFRESH_INTERVAL_S = 0.7 * FRESH_S
EXPIRY_CHECK_S = 60

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Tokens:
    """Those of the settings. Only loopback may have none."""

    by_name: dict[str, Account]

    @classmethod
    def of(cls, settings: ServerSettings, token_file: Path, on_loopback: bool) -> Self:
        given = {ADMIN_TOKEN: settings.token, READ_TOKEN: settings.read_token}
        tokens = {caller: token.get_secret_value() for caller, token in given.items() if token}
        if ADMIN_TOKEN not in tokens and (tokens or not on_loopback):
            tokens[ADMIN_TOKEN] = _kept_token(token_file)
        return cls({c.name: Account(c, digest(token)) for c, token in tokens.items()})

    def find(self, offered: str) -> Account | None:
        hashed = digest(offered)
        same = (a for a in self.by_name.values() if hmac.compare_digest(a.secret_hash, hashed))
        return next(same, None)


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


@dataclass(frozen=True, slots=True)
class Credentials:
    """What a request carries. Either may be empty."""

    bearer: str = field(repr=False)
    cookie: str = field(repr=False)


class Callers:
    """For the event loop alone. While the database does not answer, what it last said holds."""

    def __init__(self, store: Store, tokens: Tokens) -> None:
        self._accounts = store.accounts
        self._is_shared = store.database.is_shared
        self.tokens = tokens
        self._checked_s = time.monotonic()
        self.roster = store.accounts.roster()
        self._unsaved: dict[str, Session | None] = {}
        self._changed = asyncio.Event()
        self.refreshing = Routine(self._refresh, REFRESH_INTERVAL_S)

    @property
    def is_open(self) -> bool:
        """Whether all who can connect are admins. The first user ends that."""
        return not self.tokens.by_name and not self.roster.accounts

    def of_bearer(self, offered: str) -> Account | None:
        if not offered:
            return None
        return self.tokens.find(offered) or self.roster.keys.get(digest(offered))

    def known(self, credentials: Credentials) -> Caller | None:
        if self.is_open:
            return OPEN_LOOPBACK
        account = self.of_bearer(credentials.bearer) or self._of_cookie(credentials.cookie)
        return account.caller if account else None

    async def identify(self, credentials: Credentials, *, may_wait: bool) -> Caller | None:
        if credentials.bearer and (token := self.tokens.find(credentials.bearer)):
            return token.caller
        caller = self.known(credentials)
        if caller:
            is_in_doubt = time.monotonic() - self._checked_s > FRESH_S
        else:  # another process may just have issued it
            is_in_doubt = bool(credentials.cookie) or credentials.bearer.startswith(KEY_PREFIX)
        if not (is_in_doubt and may_wait):
            return caller
        await self.refreshing.catch_up()
        return self.known(credentials)

    async def until_no_longer(self, caller: Caller, credentials: Credentials) -> None:
        while self.known(credentials) == caller:
            await wait_for(self._changed, EXPIRY_CHECK_S)

    async def open_session(self, account: Account) -> str:
        """Its cookie. If it can't be stored yet, as on a full disk, it holds in this process."""
        cookie, session = Session.open(account.caller, account.secret_hash)
        self._unsaved[digest(cookie)] = session
        await self.refreshing.catch_up()
        return cookie

    async def end_session(self, cookie: str) -> None:
        if not self._session(hashed := digest(cookie)):
            return
        self._unsaved[hashed] = None
        self._announce_change()
        await self.settle()
        if hashed in self._unsaved:
            cause = self.refreshing.error or "the database does not answer"
            raise StoreUnavailableError(f"signed out here, but that is not stored yet: {cause}")

    async def settle(self) -> None:
        """Returns once a change that was just made holds in every process."""
        await self.refreshing.catch_up(2 * PATIENCE_S)
        if self._is_shared:
            await asyncio.sleep(FRESH_S)

    def _session(self, hashed: str) -> Session | None:
        return self._unsaved.get(hashed, self.roster.sessions.get(hashed))

    def _of_cookie(self, cookie: str) -> Account | None:
        if not (session := cookie and self._session(digest(cookie))):
            return None
        name = session.holder
        account = self.tokens.by_name.get(name) or self.roster.accounts.get(name)
        return account if account and session.holds(cookie, account.secret_hash) else None

    async def _refresh(self) -> None:
        saving = dict(self._unsaved)
        try:
            if saving:
                await in_own_thread(lambda: self._accounts.save_sessions(saving))
        finally:  # a full disk can still be read
            await self._read_roster()
        for hashed, session in saving.items():
            if self._unsaved[hashed] is session:  # or it has ended meanwhile
                del self._unsaved[hashed]

    async def _read_roster(self) -> None:
        asked_s, known = time.monotonic(), self.roster
        self.roster = await in_own_thread(lambda: self._accounts.roster(known))
        self._checked_s = asked_s
        if self.roster is not known:
            self._announce_change()

    def _announce_change(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()
