"""Reading the audit log. No route edits it."""

import json
from datetime import datetime
from itertools import chain, islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from platewatch.app.accounts.audit import AuditEntry
from platewatch.app.accounts.identity import CallerKind
from platewatch.app.api.access.audit import Audit, AuditWriter
from platewatch.app.api.access.roles import ADMIN
from platewatch.app.spreadsheet import csv_chunks
from platewatch.app.storage.audit import AuditFilter, AuditLog

router = APIRouter(prefix="/v1", tags=["Audit"], dependencies=[ADMIN])


class AuditEntryShape(BaseModel, frozen=True, from_attributes=True):
    id: int = Field(examples=[412])
    time: datetime
    actor: str = Field(description="Empty for one who was not signed in.", examples=["ann"])
    actor_kind: CallerKind | None
    address: str = Field(examples=["192.0.2.7"])
    action: str = Field(examples=["user.changed"])
    subject: str = Field(examples=["bob"])
    before: Any = Field(examples=[{"role": "viewer"}])
    after: Any = Field(examples=[{"role": "operator"}])


class AuditPageShape(BaseModel, frozen=True):
    items: list[AuditEntryShape]
    next: str | None = Field(description="The `cursor` of the next page.", examples=[None])


class AuditSearch(AuditFilter, frozen=True):
    limit: int = Field(default=50, ge=1, le=1000)
    cursor: str | None = Field(
        default=None, description="A page's `next`.", pattern="^[0-9]{1,18}$"
    )


async def _whole_log(request: Request) -> AuditLog:
    writer: AuditWriter = request.app.state.audit
    await writer.writing.catch_up()
    return writer.log


WholeLog = Annotated[AuditLog, Depends(_whole_log)]


@router.get("/audit")
def list_audit(log: WholeLog, search: Annotated[AuditSearch, Query()]) -> AuditPageShape:
    """Who did what, and when. Newest first."""
    entries = log.page(search, search.limit + 1, int(search.cursor) if search.cursor else None)
    items = [AuditEntryShape.model_validate(entry) for entry in entries[: search.limit]]
    return AuditPageShape(items=items, next=str(items[-1].id) if entries[search.limit :] else None)


@router.get(
    "/audit.csv", response_class=StreamingResponse, responses={200: {"content": {"text/csv": {}}}}
)
def export_audit(
    log: WholeLog, audit: Audit, filter: Annotated[AuditFilter, Query()]
) -> StreamingResponse:
    """The entries that match, newest first, streamed as CSV."""
    entries = log.stream(filter)
    first = list(islice(entries, 1))  # while a failure can still set the status
    audit("audit.exported", after=filter.model_dump(exclude_defaults=True))
    chunks = csv_chunks(list(AuditEntryShape.model_fields), map(_row, chain(first, entries)))
    headers = {"Content-Disposition": 'attachment; filename="audit.csv"'}
    return StreamingResponse(chunks, 200, headers, "text/csv")


def _row(entry: AuditEntry) -> list[object]:
    cells = AuditEntryShape.model_validate(entry).model_dump(mode="json")
    for name in ("before", "after"):
        cells[name] = "" if cells[name] is None else json.dumps(cells[name], ensure_ascii=False)
    return list(cells.values())
