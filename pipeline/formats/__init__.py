"""Plate formats as data, and decoding with them as a prior."""
