"""Plate lists, such as residents or blocked: their entries, matching, import and export."""
