"""What migrations are made of. Released ones rely on these staying as they are."""

from typing import Any

from alembic import op
from sqlalchemy import (
    BigInteger,
    Column,
    ForeignKeyConstraint,
    Integer,
    PrimaryKeyConstraint,
    Table,
)

INT64 = BigInteger().with_variant(Integer(), "sqlite")


def create_table(name: str, key: dict[str, Any], required: dict[str, Any], *others: Any) -> Table:
    columns: list[Column[Any]] = [
        Column(column, type, nullable=False, autoincrement=False)
        for column, type in (key | required).items()
    ]
    return op.create_table(name, *columns, PrimaryKeyConstraint(*key, name=f"{name}_key"), *others)


def owned_by(table: str, column: str, owner: str) -> ForeignKeyConstraint:
    """A row goes when its owner does."""
    return ForeignKeyConstraint([column], [owner], f"{table}_{column}_link", ondelete="CASCADE")
