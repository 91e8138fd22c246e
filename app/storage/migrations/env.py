"""Alembic runs this file, within the transaction of `schema.upgrade`."""

from alembic import context

from app.storage.schema import VERSION_TABLE

context.configure(context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
