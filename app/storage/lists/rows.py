"""The tables of lists, and entries to rows and back."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any
from uuid import UUID

from sqlalchemy import JSON, Boolean, Column, ForeignKey, Index, Integer, Table, func, select

from platewatch.app.lists.entries import Entry, LastImport, ListedEntry, ListKind, PlateList
from platewatch.app.lists.hours import WeeklyHours
from platewatch.app.passes.records import Facet
from platewatch.app.storage.database.base import AnyRow, Values
from platewatch.app.storage.database.columns import (
    AnyText,
    Int64,
    from_microseconds,
    to_microseconds,
)
from platewatch.app.storage.database.tables import metadata
from platewatch.app.storage.names import Directory

lists = Table(
    "lists",
    metadata,
    Column("id", AnyText, primary_key=True),
    Column("key", AnyText, nullable=False, unique=True, index=True),  # the name, whatever its case
    Column("name", AnyText, nullable=False),
    Column("kind", AnyText, nullable=False),
    Column("near_matches", Boolean, nullable=False),
    Column("revision", Int64, nullable=False),
    Column("last_import", JSON(none_as_null=True)),
)


def _entry_columns() -> list[Column[Any]]:
    return [
        Column("id", Int64, primary_key=True, autoincrement=False),
        Column("list_id", ForeignKey(lists.c.id, ondelete="CASCADE"), nullable=False),
        Column("key", AnyText, nullable=False),
        Column("plate", AnyText, nullable=False),
        Column("spaced", AnyText, nullable=False),
        Column("label", AnyText, nullable=False),
        Column("label_key", AnyText, nullable=False),  # SQLite ignores the case of ASCII alone
        Column("valid_from_us", Int64),
        Column("valid_until_us", Int64),
        Column("cameras", JSON(none_as_null=True)),  # ids, and names of those that are not set up
        Column("hours", AnyText),
        Column("time_zone", AnyText),
        Column("uses", Integer),
        Column("used", Integer, nullable=False),
        Column("used_by", JSON(none_as_null=True)),
    ]


list_entries = Table(
    "list_entries", metadata, *_entry_columns(), Index(None, "key"), Index(None, "list_id", "id")
)

# What each list's last import changed or removed, as it was before.
replaced_entries = Table("replaced_entries", metadata, *_entry_columns())

_NONE: frozenset[Any] = frozenset()
_SIZE = select(func.count()).where(list_entries.c.list_id == lists.c.id).scalar_subquery()
LISTS = select(lists, _SIZE.label("entries")).order_by(lists.c.key)
ENTRIES = select(list_entries, *lists.c["name", "kind", "near_matches"]).join(lists)


def plate_list(row: AnyRow) -> PlateList:
    last = row.last_import and LastImport(
        from_microseconds(row.last_import["at_us"]),
        *(row.last_import[count] for count in ("added", "changed", "removed")),
    )
    kind = ListKind(row.kind)
    return PlateList(row.id, row.name, kind, row.near_matches, row.revision, last, row.entries)


class EntryRows:
    """Converts entries, which name their cameras, to rows, which hold the cameras' ids, and back.

    It is for one task: it looks each camera up once, and none unless an entry has one.
    """

    def __init__(self, directory: Callable[[], Directory]) -> None:
        self._directory = cache(directory)
        self._cameras: dict[str, tuple[str, str | None]] = {}

    def values(self, list_id: str, entry: Entry) -> Values:
        """All but its id and the count of its uses."""
        cameras = [id or name for name, id in map(self.camera, entry.cameras)]
        return {
            "list_id": list_id,
            "key": entry.key,
            "plate": entry.plate,
            "spaced": entry.spaced,
            "label": entry.label,
            "label_key": entry.label.casefold(),
            "valid_from_us": entry.valid_from and to_microseconds(entry.valid_from),
            "valid_until_us": entry.valid_until and to_microseconds(entry.valid_until),
            "cameras": list(dict.fromkeys(cameras)) if cameras else None,
            "hours": entry.hours and "; ".join(entry.hours.texts),
            "time_zone": entry.hours and entry.hours.time_zone,
            "uses": entry.uses,
        }

    def listed(self, row: AnyRow) -> ListedEntry:
        # Unpacking is much faster than asking by name.
        id, list_id, _, plate, spaced, label, _, from_us, until_us, references, *rest = row
        hours, time_zone, uses, used, used_by, list_name, kind, near_matches = rest
        names, keys = self._cameras_of(references) if references else ((), _NONE)
        entry = Entry(
            plate,
            label,
            None if from_us is None else from_microseconds(from_us),
            None if until_us is None else from_microseconds(until_us),
            names,
            hours and _hours(hours, time_zone),
            uses,
            spaced,
            used,
        )
        passes = frozenset(map(UUID, used_by)) if used_by else _NONE
        return ListedEntry(
            id, entry, list_name, list_id, ListKind(kind), near_matches, keys, passes
        )

    def camera(self, reference: str) -> tuple[str, str | None]:
        """Its present name and, if it is set up, its id."""
        if reference not in self._cameras:
            self._cameras[reference] = _camera(self._directory(), reference)
        return self._cameras[reference]

    def _cameras_of(self, references: list[str]) -> tuple[tuple[str, ...], frozenset[str]]:
        cameras = dict(map(self.camera, references))
        return tuple(cameras), frozenset(id or name.casefold() for name, id in cameras.items())


def _camera(directory: Directory, reference: str) -> tuple[str, str | None]:
    """One that was removed is known by its last name, so that a new one can take its place."""
    ids = directory.ids(Facet.CAMERA, reference)
    current = {named.id: named.name for named in directory.current[Facet.CAMERA]}
    if ids and ids[0] in current:
        id = next((id for id in ids if current[id] == reference), ids[0])
        return current[id], id
    name = directory.name(Facet.CAMERA, reference)
    return _camera(directory, name) if name != reference else (name, None)


@lru_cache(maxsize=1024)
def _hours(text: str, time_zone: str) -> WeeklyHours | None:
    return WeeklyHours.parse([text], time_zone)
