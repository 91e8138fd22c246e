"""The formats of other plate readers, so that their clients work unchanged."""
