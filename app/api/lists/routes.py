"""Plate lists, and their entries one at a time."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response

from platewatch.app.api.access.audit import Audit
from platewatch.app.api.access.roles import OPERATOR, VIEWER
from platewatch.app.api.dependencies import ServiceDep, StoreDep
from platewatch.app.api.errors import found, refusals
from platewatch.app.api.lists.dependencies import ListDep, ZoneDep
from platewatch.app.api.lists.shapes import (
    EntriesShape,
    EntryFields,
    EntryShape,
    ListChange,
    ListShape,
    ListsShape,
    NewEntry,
    NewList,
)
from platewatch.app.lists.entries import Entry, ListedEntry, PlateList
from platewatch.app.lists.fields import entry_of
from platewatch.app.storage.store import Store

STILL_LISTED = "Platewatch-Still-Listed"

_STILL_LISTED = {
    "description": "How many other entries the plate has on this list, if it has any.",
    "schema": {"type": "integer"},
}

router = APIRouter(prefix="/v1/lists", tags=["Lists"], responses=refusals(404))


@router.get("", dependencies=[VIEWER])
def list_lists(store: StoreDep) -> ListsShape:
    """All lists, by name."""
    return ListsShape(items=[ListShape.model_validate(each) for each in store.lists.all()])


@router.post("", status_code=201, responses=refusals(409), dependencies=[OPERATOR])
def create_list(new: NewList, store: StoreDep, audit: Audit) -> ListShape:
    """Make an empty list."""
    made = get_list(store.lists.create(new.name, new.near_matches, new.kind))
    audit("list.created", made.name, after=made)
    return made


@router.get("/{name}", dependencies=[VIEWER])
def get_list(plate_list: ListDep) -> ListShape:
    """One list."""
    return ListShape.model_validate(plate_list)


@router.patch("/{name}", responses=refusals(409), dependencies=[OPERATOR])
def change_list(old: ListDep, change: ListChange, service: ServiceDep, audit: Audit) -> ListShape:
    """Change the fields that are sent. Rules, filters and past passes follow a new name."""
    new = service.store.lists.change(
        old.name, new_name=change.name, kind=change.kind, near_matches=change.near_matches
    )
    service.matcher.refresh()
    audit("list.changed", new.name, before=get_list(old), after=get_list(new))
    return get_list(new)


@router.delete("/{name}", status_code=204, dependencies=[OPERATOR])
def delete_list(plate_list: ListDep, store: StoreDep, audit: Audit) -> None:
    """Delete a list and its entries. Past passes keep their matches."""
    store.lists.delete(plate_list.name)
    audit("list.deleted", plate_list.name, before=get_list(plate_list))


@router.get("/{name}/entries", dependencies=[VIEWER])
def list_entries(
    plate_list: ListDep,
    store: StoreDep,
    search: Annotated[str, Query(max_length=200, description="Part of a plate or label.")] = "",
    plate: Annotated[str, Query(max_length=100, description="A whole plate, as typed.")] = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    cursor: Annotated[int | None, Query(description="The `next` of the page before.")] = None,
) -> EntriesShape:
    """A list's entries, newest first."""
    if plate:
        same = _with_plate_of(entry_of(plate), plate_list, store)
        entries = [each for each in reversed(same) if cursor is None or each.id < cursor]
    else:
        entries = store.lists.entries(plate_list.name, search, limit + 1, cursor)
    items = _shapes(entries[:limit], store)
    return EntriesShape(items=items, next=items[-1].id if len(entries) > limit else None)


@router.post("/{name}/entries", status_code=201, dependencies=[OPERATOR])
def add_entry(
    plate_list: ListDep, new: NewEntry, zone: ZoneDep, service: ServiceDep, audit: Audit
) -> EntryShape:
    """Put a plate on a list. It matches from the next pass on."""
    listed = service.store.lists.add(plate_list.name, new.entry(zone))
    service.matcher.refresh()
    audit("entry.added", plate_list.name, after=EntryFields.of(listed.entry))
    return _shapes([listed], service.store)[0]


@router.put("/{name}/entries/{id}", dependencies=[OPERATOR])
def change_entry(
    plate_list: ListDep, id: int, new: NewEntry, zone: ZoneDep, service: ServiceDep, audit: Audit
) -> EntryShape:
    """Replace one entry. The uses that it has spent stay spent."""
    lists, name = service.store.lists, plate_list.name
    old = found(lists.entry(name, id), "entry")
    listed = found(lists.update(name, id, new.entry(zone)), "entry")
    service.matcher.refresh()
    before, after = (EntryFields.of(each.entry) for each in (old, listed))
    audit("entry.changed", name, before=before, after=after)
    return _shapes([listed], service.store)[0]


@router.delete(
    "/{name}/entries/{id}",
    status_code=204,
    responses={204: {"headers": {STILL_LISTED: _STILL_LISTED}}},
    dependencies=[OPERATOR],
)
def remove_entry(
    plate_list: ListDep,
    id: int,
    store: StoreDep,
    audit: Audit,
    response: Response,
    others: Annotated[bool, Query(description="Also the plate's others on this list.")] = False,
) -> None:
    """Take one entry off a list. A header says if the plate is on it still."""
    chosen = found(store.lists.entry(plate_list.name, id), "entry")
    same = _with_plate_of(chosen.entry, plate_list, store)
    for each in same if others else [chosen]:
        if store.lists.remove(plate_list.name, each.id):
            audit("entry.deleted", plate_list.name, before=EntryFields.of(each.entry))
    if len(same) > 1 and not others:
        response.headers[STILL_LISTED] = str(len(same) - 1)


def _with_plate_of(entry: Entry, plate_list: PlateList, store: Store) -> list[ListedEntry]:
    alike = store.lists.entries_with_keys([entry.key])
    return [e for e in alike if e.list_id == plate_list.id and e.entry.has_plate_of(entry)]


def _shapes(entries: Sequence[ListedEntry], store: Store) -> list[EntryShape]:
    alike: defaultdict[str, list[ListedEntry]] = defaultdict(list)
    for each in store.lists.entries_with_keys({listed.entry.key for listed in entries}):
        alike[each.entry.key].append(each)
    return [EntryShape.among(listed, alike[listed.entry.key]) for listed in entries]
