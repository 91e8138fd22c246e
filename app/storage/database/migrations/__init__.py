"""One step for each format version. A released step never changes."""
