"""The list and the time zone that a request names."""

from typing import Annotated

from fastapi import Depends, HTTPException, Path, Query

from platewatch.app.api.dependencies import StoreDep
from platewatch.app.lists.entries import PlateList
from platewatch.app.lists.hours import named_zone
from platewatch.app.passes.records import Facet


def _named_list(
    name: Annotated[str, Path(description="Its name in any letter case, or its id.")],
    store: StoreDep,
) -> PlateList:
    """A former name is only explained, so that nobody empties or deletes a list by it."""
    if plate_list := store.lists.get(name):
        return plate_list
    former = store.names.directory().ids(Facet.LIST, name)
    renamed = store.lists.get(former[0]) if former else None
    hint = f": the one that had this name is now {renamed.name!r}" if renamed else ""
    raise HTTPException(404, f"no such list{hint}")


async def _time_zone(
    time_zone: Annotated[
        str | None,
        Query(
            max_length=64,
            description="For days, times and hours that name none. By default, the service's own.",
            examples=["Europe/London"],
        ),
    ] = None,
) -> str | None:
    return named_zone(time_zone).key if time_zone else None


ListDep = Annotated[PlateList, Depends(_named_list)]
ZoneDep = Annotated[str | None, Depends(_time_zone)]
