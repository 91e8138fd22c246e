"""The store: searches, writes, and crashes."""
