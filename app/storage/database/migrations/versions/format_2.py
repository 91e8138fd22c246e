"""Ids, tags, media with a kind, events of any kind, rules, accounts and car parks."""

from platewatch.app.storage.database.migrations.format_2 import (
    accounts,
    lists,
    parking,
    passes,
    rules,
)

revision = "2"
down_revision = "1"


def upgrade() -> None:
    for part in (passes, lists, rules, accounts, parking):
        part.upgrade()
