"""Passes as a spreadsheet."""

from collections.abc import Callable
from datetime import datetime
from itertools import chain, islice
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import StreamingResponse

from app.api.dependencies import StoreDep
from app.api.filters import FilterDep
from app.shapes import CONFIDENCE_DIGITS
from app.spreadsheet import csv_chunks
from app.storage.records import StoredPass

CSV: dict[str, Any] = {"content": {"text/csv": {}}}

router = APIRouter(tags=["Passes"])


def _iso(time: datetime) -> str:
    return time.isoformat(timespec="microseconds").replace("+00:00", "Z")


COLUMNS: dict[str, Callable[[StoredPass], object]] = {
    "id": lambda pass_: pass_.id,
    "text": lambda pass_: pass_.plate.text,
    "confidence": lambda pass_: round(pass_.plate.confidence, CONFIDENCE_DIGITS),
    "region": lambda pass_: pass_.plate.region,
    "camera": lambda pass_: pass_.camera,
    "first_seen": lambda pass_: _iso(pass_.first_seen),
    "last_seen": lambda pass_: _iso(pass_.last_seen),
    "reads": lambda pass_: pass_.reads,
    "direction": lambda pass_: pass_.direction,
    "zones": lambda pass_: " | ".join(pass_.zones),
    "lists": lambda pass_: " | ".join(match.list for match in pass_.lists),
    "labels": lambda pass_: " | ".join(match.label for match in pass_.lists),
    "original_text": lambda pass_: pass_.original_text,
}


@router.get("/v1/plates.csv", response_class=StreamingResponse, responses={200: CSV})
def export_passes(
    store: StoreDep,
    filter: FilterDep,
    limit: Annotated[int | None, Query(ge=1, le=10**9, description="By default, all.")] = None,
) -> StreamingResponse:
    """The passes that match, newest first, streamed as CSV."""
    passes = islice(store.passes.stream(filter), limit)
    first = list(islice(passes, 1))  # while a failure can still set the status
    rows = ([cell(pass_) for cell in COLUMNS.values()] for pass_ in chain(first, passes))
    headers = {"Content-Disposition": 'attachment; filename="plates.csv"'}
    return StreamingResponse(csv_chunks(list(COLUMNS), rows), 200, headers, "text/csv")
