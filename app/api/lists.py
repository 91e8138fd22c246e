"""Plate lists."""

from typing import Annotated

from fastapi import APIRouter, Depends

from app.api.dependencies import ServiceDep, StoreDep
from app.api.errors import found, refusals
from app.api.list_shapes import ListChange, ListShape, ListsShape, NewList
from app.lists.entries import PlateList

router = APIRouter(prefix="/v1/lists", tags=["Lists"])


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


@router.get("/{name}", responses=refusals(404))
def get_list(plate_list: ListDep) -> ListShape:
    """One list."""
    return ListShape.model_validate(plate_list)


@router.patch("/{name}", responses=refusals(404))
def change_list(name: str, change: ListChange, service: ServiceDep) -> ListShape:
    """Turn near matches on or off."""
    service.store.lists.set_near_matches(name, change.near_matches)
    service.matcher.refresh()
    return get_list(_named_list(name, service.store))


@router.delete("/{name}", status_code=204, responses=refusals(404))
def delete_list(plate_list: ListDep, store: StoreDep) -> None:
    """Delete a list and its entries. Past passes keep their matches."""
    store.lists.delete(plate_list.name)
