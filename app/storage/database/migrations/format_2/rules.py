"""Format 2: rules, and what they decided."""

from alembic import op
from sqlalchemy import JSON, Column, Text, Uuid, text

from platewatch.app.storage.database.migrations.steps import INT64, create_table, owned_by


def upgrade() -> None:
    columns = {"key": Text, "revision": INT64, "since_seq": INT64, "config": JSON}
    create_table("rules", {"id": Text}, columns)
    op.create_index("rules_by_key", "rules", ["key"], unique=True)

    texts = ("rule_id", "rule", "subject", "verb", "grounds", "outcome", "detail")
    create_table(
        "decisions",
        {"id": Uuid},
        {**dict.fromkeys(texts, Text), "at_us": INT64},
        Column("pass_id", Uuid),
        Column("seq", INT64),
        owned_by("decisions", "pass_id", "passes.id"),
        owned_by("decisions", "seq", "events.seq"),
    )
    for indexed in (["pass_id"], ["seq"], ["rule_id", "at_us"], ["subject", "at_us"]):
        op.create_index(f"decisions_by_{indexed[0]}", "decisions", indexed)
    is_open = text("outcome IN ('sending', 'waiting', 'refused', 'halted')")
    op.create_index(
        "open_decisions",
        "decisions",
        ["rule_id", "outcome", "seq"],
        sqlite_where=is_open,
        postgresql_where=is_open,
    )
