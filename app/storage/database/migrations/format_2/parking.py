"""Format 2: car parks, their visits, and what pairs them."""

from typing import Any

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Float, ForeignKeyConstraint, Integer, Text, Uuid, text

from platewatch.app.storage.database.migrations.steps import INT64, create_table, owned_by

_PARTIAL_INDEXES = {
    "overstays": (["site_id", "at_us"], "is_overstay"),
    "undated_visits": (["site_id"], "is_undated"),
    "reentered_visits": (["ended_by"], "ended_by IS NOT NULL"),
    "broken_visits": (
        ["site_id"],
        "((entry_number IS NULL AND entered_us IS NOT NULL)"
        " OR (exit_number IS NULL AND exited_us IS NOT NULL))",
    ),
}


def upgrade() -> None:
    counts = {"seq": INT64, "inside": Integer, "unidentified": Integer}
    create_table("sites", {"id": Text}, {"config": JSON} | counts)
    _create_visits()
    key = {"key": Text, "site_id": Text, "pass_number": INT64}
    create_table("visit_keys", key, {"until_us": INT64}, _site("visit_keys"), _pass("visit_keys"))
    create_table("known_plates", {"key": Text}, {"pass_number": INT64}, _pass("known_plates"))
    key = {"site_id": Text, "start_us": INT64}
    create_table("occupancy", key, {"peak": Integer, "last": Integer}, _site("occupancy"))
    for table, column in (
        ("visits", "entry_number"),
        ("visits", "exit_number"),
        ("visit_keys", "pass_number"),
        ("visit_keys", "until_us"),
        ("known_plates", "pass_number"),
    ):
        op.create_index(f"{table}_by_{column}", table, [column])


def _create_visits() -> None:
    required: dict[str, Any] = {"site_id": Text, "status": Text, "at_us": INT64, "odds": Float}
    required |= dict.fromkeys(["is_pinned", "was_full", "was_inside", "is_undated"], Boolean)
    required |= dict.fromkeys(["is_exempt", "is_overstay", "is_overstay_told"], Boolean)
    numbers = ["entry_number", "exit_number"]
    optional: dict[str, Any] = {"ending": Text, "ended_by": Uuid}
    optional |= dict.fromkeys([*numbers, "entered_us", "exited_us", "ended_us"], INT64)
    columns: list[Column[Any]] = [Column(*each) for each in optional.items()]
    links = [
        ForeignKeyConstraint([name], ["passes.number"], f"visits_{name}_link", ondelete="SET NULL")
        for name in numbers
    ]
    create_table("visits", {"id": Uuid}, required, *columns, *links, _site("visits"))
    reported = ["site_id", "status", "at_us", "exited_us", "is_overstay"]
    op.create_index("visits_by_status", "visits", reported)
    op.create_index("visits_by_time", "visits", ["site_id", "at_us"])
    for name, (indexed, condition) in _PARTIAL_INDEXES.items():
        where = text(condition)
        op.create_index(name, "visits", indexed, sqlite_where=where, postgresql_where=where)


def _site(table: str) -> ForeignKeyConstraint:
    return owned_by(table, "site_id", "sites.id")


def _pass(table: str) -> ForeignKeyConstraint:
    return owned_by(table, "pass_number", "passes.number")
