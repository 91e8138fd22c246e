"""`platewatch user`."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from platewatch.app.accounts.identity import (
    COMMAND_LINE,
    Account,
    Caller,
    CallerKind,
    Role,
    checked_name,
)
from platewatch.app.cli.console import print_table
from platewatch.app.cli.options import ConfigOption, DatabaseOption, DataDirOption

if TYPE_CHECKING:
    from platewatch.app.storage.accounts import Accounts
    from platewatch.app.storage.database.base import Database

NameArgument = Annotated[str, typer.Argument(help="The name that they sign in with.")]

user = typer.Typer(
    no_args_is_help=True, help="Add a user or reset a password, even while the service runs."
)


@user.command()
def add(
    name: NameArgument,
    role: Annotated[
        Role, typer.Option(case_sensitive=False, help="What they may do.")
    ] = Role.ADMIN,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    database: DatabaseOption = None,
) -> None:
    """Add a user, by default an admin. The password is asked for, or read from a pipe."""
    caller = Caller(checked_name(name), CallerKind.USER, role)
    with _opened(config, data_dir, database, may_create=True) as (store, accounts):
        accounts.add(Account(caller, _new_password_hash()))
        _record(store, "user.created", caller.name, after={"role": role})
    print(f"Added {caller.name} as {role} to {store.name}. Every caller must now sign in.")


@user.command()
def password(
    name: NameArgument,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    database: DatabaseOption = None,
) -> None:
    """Set a new password, and end the user's sessions."""
    with _opened(config, data_dir, database) as (store, accounts):
        _, changed = accounts.change_user(name, password_hash=_new_password_hash())
        _record(store, "user.password_changed", changed.caller.name)
    print(f"Changed the password of {changed.caller.name}.")


@user.command()
def remove(
    name: NameArgument,
    config: ConfigOption = None,
    data_dir: DataDirOption = None,
    database: DatabaseOption = None,
) -> None:
    """Remove a user, even the last admin."""
    with _opened(config, data_dir, database) as (store, accounts):
        removed = accounts.remove(CallerKind.USER, name).caller
        _record(store, "user.deleted", removed.name, before={"role": removed.role})
        print(f"Removed {removed.name}.")
        if not accounts.roster().accounts:
            print("No user or key is left. On loopback with no token, every caller is an admin.")


@user.command("list")
def list_users(
    config: ConfigOption = None, data_dir: DataDirOption = None, database: DatabaseOption = None
) -> None:
    """Show the users and their roles."""
    with _opened(config, data_dir, database) as (_, accounts):
        users = accounts.roster().of_kind(CallerKind.USER)
    print_table(["name", "role"], [[each.caller.name, each.caller.role] for each in users])


@contextmanager
def _opened(
    config: Path | None, data_dir: Path | None, database: str | None, *, may_create: bool = False
) -> Iterator[tuple["Database", "Accounts"]]:
    """It takes no claim on the store, which a running service has."""
    from platewatch.app.settings.load import load_settings
    from platewatch.app.storage.accounts import Accounts
    from platewatch.app.storage.database import connect
    from platewatch.app.storage.errors import StoreError

    settings = load_settings(config, data_dir=data_dir, database=database)
    with closing(connect.find_database(settings)) as store:
        try:
            connect.check_is_current(store)
        except StoreError:
            if not may_create:
                raise
            connect.open_database(settings).close()
        yield store, Accounts(store)


def _new_password_hash() -> str:
    """Never from the command line, which other users of the machine can see."""
    from platewatch.app.accounts.passwords import hash_password

    if sys.stdin.isatty():
        return hash_password(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    return hash_password(sys.stdin.readline().rstrip("\r\n"))


def _record(store: "Database", action: str, name: str, **states: object) -> None:
    """Returns once a running service knows of the change."""
    from platewatch.app.accounts.audit import AuditEntry
    from platewatch.app.storage.accounts import FRESH_S
    from platewatch.app.storage.audit import AuditLog

    AuditLog(store).append([AuditEntry.of(COMMAND_LINE, "", action, name, **states)])
    time.sleep(FRESH_S)
