"""Counts of passes."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from app.api.dependencies import StoreDep
from app.api.filters import FilterDep

HOUR = timedelta(hours=1)
DEFAULT_SPAN = 24 * HOUR

router = APIRouter(prefix="/v1/statistics", tags=["Statistics"])


class HourShape(BaseModel, frozen=True):
    start: datetime
    passes: int = Field(examples=[42])


class HoursShape(BaseModel, frozen=True):
    items: list[HourShape]


@router.get("/hours")
def passes_by_hour(filter: FilterDep, store: StoreDep) -> HoursShape:
    """The passes in each hour from `since` to `until`, by default the last 24."""
    try:
        until = filter.until or datetime.now(UTC).replace(minute=0, second=0, microsecond=0) + HOUR
        since = (filter.since or until - DEFAULT_SPAN).astimezone(UTC)
        counts = store.passes.count_by_hour(replace(filter, since=since, until=until))
        hours = [HourShape(start=since + i * HOUR, passes=n) for i, n in enumerate(counts)]
    except OverflowError:
        raise HTTPException(422, "the period runs off the calendar") from None
    return HoursShape(items=hours)
