"""Writes a list as the CSV file that `importing` reads."""

from collections.abc import Iterable, Iterator
from datetime import datetime, time, tzinfo

from platewatch.app.lists.dates import DAY_END, DAY_START
from platewatch.app.lists.entries import Entry
from platewatch.app.spreadsheet import csv_chunks

_HEADINGS = ("plate", "label", "valid_from", "valid_until", "cameras")


def write_csv(entries: Iterable[Entry], zone: tzinfo | None) -> Iterator[str]:
    return csv_chunks(_HEADINGS, (_cells(entry, zone) for entry in entries))


def _cells(entry: Entry, zone: tzinfo | None) -> tuple[str, ...]:
    start = _written(entry.valid_from, DAY_START, zone)
    end = _written(entry.valid_until, DAY_END, zone)
    return entry.plate, entry.label, start, end, "; ".join(entry.cameras)


def _written(moment: datetime | None, implied_clock: time, zone: tzinfo | None) -> str:
    if moment is None:
        return ""
    local = moment.astimezone(zone)
    return (local.date() if local.time() == implied_clock else local).isoformat()
