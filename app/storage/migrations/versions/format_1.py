"""The first format."""

from alembic import op

from app.storage.counters import Counter
from app.storage.tables import counters, metadata

revision = "1"
down_revision = None


def upgrade() -> None:
    metadata.create_all(op.get_bind())
    op.bulk_insert(counters, [{"name": counter.value, "value": 0} for counter in Counter])
