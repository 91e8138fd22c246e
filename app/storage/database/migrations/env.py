"""Alembic runs this file, within the transaction of `connect.upgrade`."""

from alembic import context

from platewatch.app.storage.database.connect import VERSION_TABLE

context.configure(context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
