"""Format 2: users and keys, their sessions, and the audit log."""

from alembic import op
from sqlalchemy import JSON, Column, Text

from platewatch.app.storage.database.migrations.steps import INT64, create_table


def upgrade() -> None:
    texts = dict.fromkeys(("name", "kind", "role", "secret_hash"), Text)
    create_table("accounts", {"folded_name": Text}, texts | {"created_us": INT64})
    create_table("sessions", {"digest": Text}, {"holder": Text, "seal": Text, "opened": JSON})
    create_table("accounts_revision", {"id": Text}, {})
    texts = dict.fromkeys(("actor", "address", "action", "subject", "search_text"), Text)
    others = {"time_us": INT64, "states": JSON}
    create_table("audit", {"id": INT64}, texts | others, Column("actor_kind", Text))
    op.create_index("audit_by_time_us", "audit", ["time_us"])
