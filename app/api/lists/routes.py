"""Plate lists, and their entries one at a time or as a file."""

from typing import Annotated
from urllib.parse import quote
from zoneinfo import ZoneInfo

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from platewatch.app.api.dependencies import ServiceDep, StoreDep
from platewatch.app.api.errors import found, refusals
from platewatch.app.api.lists.shapes import (
    EntriesShape,
    EntryShape,
    ImportShape,
    ListChange,
    ListShape,
    ListsShape,
    NewEntry,
    NewList,
)
from platewatch.app.lists.dates import DateOrder, DateReader
from platewatch.app.lists.entries import PlateList
from platewatch.app.lists.exporting import write_csv
from platewatch.app.lists.importing import read_csv
from platewatch.app.service.service import Service

MAX_IMPORT_BYTES = 32 * 2**20

_CSV = {"content": {"text/csv": {"schema": {"type": "string"}, "example": "plate\nAB12CDE\n"}}}

router = APIRouter(prefix="/v1/lists", tags=["Lists"], responses=refusals(404))


def _named_list(name: str, store: StoreDep) -> PlateList:
    return found(store.lists.get(name), "list")


ListDep = Annotated[PlateList, Depends(_named_list)]


@router.get("")
def list_lists(store: StoreDep) -> ListsShape:
    """All lists, by name."""
    return ListsShape(items=[ListShape.model_validate(each) for each in store.lists.all()])


@router.post("", status_code=201, responses=refusals(409))
def create_list(new: NewList, store: StoreDep) -> ListShape:
    """Make an empty list."""
    return ListShape.model_validate(store.lists.create(new.name, new.near_matches))


@router.get("/{name}")
def get_list(plate_list: ListDep) -> ListShape:
    """One list."""
    return ListShape.model_validate(plate_list)


@router.patch("/{name}")
def change_list(name: str, change: ListChange, service: ServiceDep) -> ListShape:
    """Turn near matches on or off."""
    service.store.lists.change(name, near_matches=change.near_matches)
    service.matcher.refresh()
    return get_list(_named_list(name, service.store))


@router.delete("/{name}", status_code=204)
def delete_list(plate_list: ListDep, store: StoreDep) -> None:
    """Delete a list and its entries. Past passes keep their matches."""
    store.lists.delete(plate_list.name)


def _time_zone(
    time_zone: Annotated[
        str | None,
        Query(
            max_length=64,
            description="For days and times that name none. By default, the service's own.",
            examples=["Europe/London"],
        ),
    ] = None,
) -> ZoneInfo | None:
    try:
        return ZoneInfo(time_zone) if time_zone else None
    except (LookupError, ValueError, OSError):
        raise HTTPException(422, "no such time zone: name one like Europe/London") from None


ZoneDep = Annotated[ZoneInfo | None, Depends(_time_zone)]


@router.get("/{name}/entries")
def list_entries(
    plate_list: ListDep,
    store: StoreDep,
    search: Annotated[str, Query(max_length=200, description="Part of a plate or label.")] = "",
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    cursor: Annotated[int | None, Query(description="The `next` of the page before.")] = None,
) -> EntriesShape:
    """A list's entries, newest first."""
    entries = store.lists.entries(plate_list.name, search, limit + 1, cursor)
    items = [EntryShape.of(listed) for listed in entries[:limit]]
    return EntriesShape(items=items, next=items[-1].id if len(entries) > limit else None)


@router.post("/{name}/entries", status_code=201)
def add_entry(name: str, new: NewEntry, zone: ZoneDep, service: ServiceDep) -> EntryShape:
    """Put a plate on a list. It matches from the next pass on."""
    listed = service.store.lists.add(name, new.entry(DateReader(zone)))
    service.matcher.refresh()
    return EntryShape.of(listed)


@router.put("/{name}/entries/{id}")
def change_entry(
    name: str, id: int, new: NewEntry, zone: ZoneDep, service: ServiceDep
) -> EntryShape:
    """Replace one entry."""
    listed = service.store.lists.update(name, id, new.entry(DateReader(zone)))
    service.matcher.refresh()
    return EntryShape.of(found(listed, "entry"))


@router.delete("/{name}/entries/{id}", status_code=204)
def remove_entry(name: str, id: int, store: StoreDep) -> None:
    """Take one entry off a list."""
    found(store.lists.remove(name, id) or None, "entry")


@router.get("/{name}/entries.csv", response_class=StreamingResponse, responses={200: _CSV})
def export_entries(plate_list: ListDep, zone: ZoneDep, store: StoreDep) -> StreamingResponse:
    """The whole list, as a file that `import` takes."""
    entries = (listed.entry for listed in store.lists.iter_entries(plate_list.name))
    disposition = f"attachment; filename*=UTF-8''{quote(plate_list.name)}.csv"
    headers = {"Content-Disposition": disposition}
    return StreamingResponse(write_csv(entries, zone), media_type="text/csv", headers=headers)


@router.post(
    "/{name}/import",
    max_body_size=MAX_IMPORT_BYTES,
    responses=refusals(413),
    openapi_extra={"requestBody": {"required": True, **_CSV}},
)
async def import_entries(
    request: Request,
    plate_list: ListDep,
    zone: ZoneDep,
    service: ServiceDep,
    replace: Annotated[bool, Query(description="Remove plates that are not in the file.")] = False,
    date_order: Annotated[DateOrder | None, Query(description="Of 01/02/2030.")] = None,
    encoding: Annotated[str, Query(description="Of a file with no byte-order mark.")] = "utf-8",
) -> ImportShape:
    """Import a CSV file, sent as the body: all of it or, if a row is bad, none.

    A plate in the file loses the entries that it had on the list.
    """
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(422, "send the file as the body, not in a form: --data-binary @FILE")
    data, dates = await request.body(), DateReader(zone, date_order)
    return await run_in_threadpool(
        _import, service, plate_list.name, data, dates, encoding, replace
    )


def _import(
    service: Service, name: str, data: bytes, dates: DateReader, encoding: str, replace: bool
) -> ImportShape:
    cameras = {camera.config.name for camera in service.cameras.all()}
    file = read_csv(data, dates, encoding, cameras)
    service.store.lists.put(name, file.entries, replace_all=replace)
    service.matcher.refresh()
    return ImportShape(
        imported=len(file.entries),
        ignored_columns=file.ignored_columns,
        unknown_cameras=file.unknown_cameras,
    )
