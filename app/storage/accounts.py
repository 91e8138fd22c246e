"""The stored users, API keys and sessions."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from uuid import uuid4

from sqlalchemy import JSON, Column, Connection, Table, delete, insert, select, update

from platewatch.app.accounts.identity import (
    Account,
    AccountError,
    Caller,
    CallerKind,
    Role,
    Session,
    folded,
)
from platewatch.app.clock import Instant
from platewatch.app.storage.database.base import AnyRow, Database, Scope
from platewatch.app.storage.database.columns import (
    AnyText,
    Int64,
    from_microseconds,
    to_microseconds,
)
from platewatch.app.storage.database.tables import metadata
from platewatch.app.storage.errors import NameTakenError

FRESH_S = 0.5
"""A process checks its roster before it uses one older than this. So whoever takes a right away
and then waits this long knows that no process still grants it."""
MAX_SESSIONS_EACH = 200

accounts = Table(
    "accounts",
    metadata,
    Column("folded_name", AnyText, primary_key=True),
    Column("name", AnyText, nullable=False),
    Column("kind", AnyText, nullable=False),
    Column("role", AnyText, nullable=False),
    Column("secret_hash", AnyText, nullable=False),
    Column("created_us", Int64, nullable=False),
)

sessions = Table(
    "sessions",
    metadata,
    Column("digest", AnyText, primary_key=True),
    Column("holder", AnyText, nullable=False),
    Column("seal", AnyText, nullable=False),
    Column("opened", JSON, nullable=False),
)

# One row, which is replaced whenever either table above changes.
revision = Table("accounts_revision", metadata, Column("id", AnyText, primary_key=True))
_REVISION = select(revision.c.id)


class NoSuchAccountError(AccountError):
    """No user or key has this name."""


@dataclass(frozen=True, slots=True)
class Roster:
    """All who may call, small enough for each process to keep in memory."""

    revision: str | None
    accounts: dict[str, Account]
    """By folded name."""
    keys: dict[str, Account]
    """By digest."""
    sessions: dict[str, Session]
    """By the cookie's digest."""

    def of_kind(self, kind: CallerKind) -> list[Account]:
        return [each for _, each in sorted(self.accounts.items()) if each.caller.kind == kind]


class Accounts:
    """With `keep_an_admin`, a change after which no user is an admin is refused."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def roster(self, known: Roster | None = None) -> Roster:
        """`known` itself, if nothing has changed since."""
        with self._database.read() as connection:
            current = connection.scalar(_REVISION)
            if known and known.revision == current:
                return known
        with self._database.snapshot() as connection:
            named = {row.folded_name: _account(row) for row in connection.execute(select(accounts))}
            keys = {a.secret_hash: a for a in named.values() if a.caller.kind == CallerKind.KEY}
            open_ = {row.digest: _session(row) for row in connection.execute(select(sessions))}
        return Roster(current, named, keys, open_)

    def add(self, account: Account, *, keep_an_admin: bool = False) -> None:
        name = folded(account.caller.name)
        with self._changing() as connection:
            if taken := connection.scalar(select(accounts.c.kind).filter_by(folded_name=name)):
                raise NameTakenError(f"there is a {taken} named {account.caller.name!r} already")
            connection.execute(insert(accounts).values(folded_name=name, **_values(account)))
            if keep_an_admin:
                _need_an_admin(connection, "first add a user who is an admin, or set a token")

    def change_user(
        self,
        name: str,
        *,
        role: Role | None = None,
        password_hash: str | None = None,
        keep_an_admin: bool = False,
    ) -> tuple[Account, Account]:
        """The user before and after. A new password ends their sessions."""
        with self._changing() as connection:
            old = _find(connection, CallerKind.USER, name)
            caller = replace(old.caller, role=role or old.caller.role)
            new = Account(caller, password_hash or old.secret_hash, old.created)
            connection.execute(
                update(accounts).filter_by(folded_name=folded(name)).values(_values(new))
            )
            if password_hash:
                _end_sessions(connection, name)
            if keep_an_admin:
                _need_an_admin(connection)
        return old, new

    def remove(self, kind: CallerKind, name: str, *, keep_an_admin: bool = False) -> Account:
        with self._changing() as connection:
            account = _find(connection, kind, name)
            connection.execute(delete(accounts).filter_by(folded_name=folded(name)))
            _end_sessions(connection, name)
            if keep_an_admin:
                _need_an_admin(connection)
        return account

    def sign_out_user(self, name: str) -> Account:
        with self._changing() as connection:
            _end_sessions(connection, name)
            return _find(connection, CallerKind.USER, name)

    def save_sessions(self, by_digest: Mapping[str, Session | None]) -> None:
        """None ends one. Its holder's expired sessions, and surplus ones, make room for another."""
        with self._changing(is_urgent=None in by_digest.values()) as connection:
            for digest, session in by_digest.items():
                connection.execute(delete(sessions).filter_by(digest=digest))
                if session:
                    _drop_old_sessions(connection, session.holder)
                    connection.execute(insert(sessions).values(digest=digest, **asdict(session)))

    @contextmanager
    def _changing(self, *, is_urgent: bool = True) -> Iterator[Connection]:
        if is_urgent:  # a full disk must not keep a stolen key alive
            self._database.spend_reserve()
        with self._database.write(Scope.ACCOUNTS) as connection:
            yield connection
            connection.execute(delete(revision))
            connection.execute(insert(revision).values(id=uuid4().hex))


def _account(row: AnyRow) -> Account:
    caller = Caller(row.name, CallerKind(row.kind), Role(row.role))
    return Account(caller, row.secret_hash, from_microseconds(row.created_us))


def _values(account: Account) -> dict[str, object]:
    created_us = to_microseconds(account.created)
    return asdict(account.caller) | {"secret_hash": account.secret_hash, "created_us": created_us}


def _session(row: AnyRow) -> Session:
    return Session(row.holder, row.seal, Instant(**row.opened))


def _find(connection: Connection, kind: CallerKind, name: str) -> Account:
    query = select(accounts).filter_by(folded_name=folded(name), kind=kind)
    if not (row := connection.execute(query).first()):
        raise NoSuchAccountError(f"no such {kind}")
    return _account(row)


def _need_an_admin(
    connection: Connection, advice: str = "this is the last admin: make another first"
) -> None:
    admins = select(accounts.c.name).filter_by(kind=CallerKind.USER, role=Role.ADMIN)
    if not connection.scalar(admins):
        raise AccountError(advice)


def _end_sessions(connection: Connection, name: str) -> None:
    connection.execute(delete(sessions).filter_by(holder=folded(name)))


def _drop_old_sessions(connection: Connection, holder: str) -> None:
    rows = connection.execute(select(sessions).filter_by(holder=holder))
    live = [(s.opened.age_s, row.digest) for row in rows if not (s := _session(row)).has_expired]
    kept = [digest for _, digest in sorted(live)[: MAX_SESSIONS_EACH - 1]]
    connection.execute(
        delete(sessions).filter_by(holder=holder).where(sessions.c.digest.not_in(kept))
    )
