"""Everything that lasts, in SQLite or PostgreSQL. Start at `store`."""
