"""The tables, on SQLite or PostgreSQL, and their migrations."""
