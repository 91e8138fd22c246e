"""Plate lists and their entries."""

from platewatch.app.storage.lists.table import Lists

__all__ = ["Lists"]
