"""Column types that behave alike in SQLite and PostgreSQL, whatever value they are given."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import BigInteger, Dialect, Integer, Text, TypeDecorator

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
LARGEST_INTEGER = 2**63 - 1


def to_microseconds(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def from_microseconds(microseconds: int) -> datetime:
    return EPOCH + microseconds * MICROSECOND


class Int64(TypeDecorator[int]):
    """A number too large to store is compared as the largest that is not."""

    # In SQLite only a key declared as INTEGER is the row's own id.
    impl = BigInteger().with_variant(Integer(), "sqlite")
    cache_ok = True

    def process_bind_param(self, value: int | None, dialect: Dialect) -> int | None:
        return value and max(-LARGEST_INTEGER, min(value, LARGEST_INTEGER))


class AnyText(TypeDecorator[str]):
    """Replaces NUL, which PostgreSQL refuses, and half characters, which both refuse."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()
