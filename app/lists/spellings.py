"""Tells a read plate from a listed one that differs only in O and 0, I and 1, or its gaps."""

from platewatch.app.lists.entries import Entry, gaps_differ
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.formats.catalogue import Formats
from platewatch.pipeline.plate import Candidate


def may_be_same_plate(read: Candidate, entry: Entry, own_formats: Formats | None = None) -> bool:
    return fold_twins(read.text) == entry.key and not gaps_differ(read.spaced or "", entry.spaced)
