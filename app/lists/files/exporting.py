"""Writes a list as the CSV file that `importing` reads."""

from collections.abc import Iterable, Iterator
from datetime import datetime, time, tzinfo

from platewatch.app.lists.dates import DAY_END, DAY_START
from platewatch.app.lists.entries import Entry
from platewatch.app.lists.hours import named_zone
from platewatch.app.spreadsheet import csv_chunks

_HEADINGS = (
    *("plate", "label", "valid_from", "valid_until", "cameras"),
    *("hours", "time_zone", "uses", "used", "display_text"),
)


def write_csv(entries: Iterable[Entry], zone: tzinfo | None) -> Iterator[str]:
    return csv_chunks(_HEADINGS, (_cells(entry, zone) for entry in entries))


def _cells(entry: Entry, zone: tzinfo | None) -> tuple[object, ...]:
    hours = entry.hours
    zone = named_zone(hours.time_zone) if hours else zone
    return (
        entry.plate,
        entry.label,
        _written(entry.valid_from, DAY_START, zone),
        _written(entry.valid_until, DAY_END, zone),
        "; ".join(entry.cameras),
        hours and "; ".join(hours.texts),
        hours and hours.time_zone,
        entry.uses,
        None if entry.uses is None else entry.used,
        entry.display_text,
    )


def _written(moment: datetime | None, implied_clock: time, zone: tzinfo | None) -> str:
    if moment is None:
        return ""
    local = moment.astimezone(zone)
    return (local.date() if local.time() == implied_clock else local).isoformat()
