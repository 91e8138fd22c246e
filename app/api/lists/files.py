"""A list as a file: its export, its import, and taking an import back."""

from contextlib import suppress
from datetime import datetime
from typing import Annotated, Literal, Self
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel, Field

from platewatch.app.api.access.audit import Audit
from platewatch.app.api.access.roles import OPERATOR, VIEWER
from platewatch.app.api.dependencies import ServiceDep, StoreDep
from platewatch.app.api.errors import Refusal, found, refusals
from platewatch.app.api.lists.dependencies import ListDep, ZoneDep
from platewatch.app.api.lists.shapes import EntryFields, ListShape
from platewatch.app.lists.dates import DateOrder
from platewatch.app.lists.errors import ListChangedError
from platewatch.app.lists.files.exporting import write_csv
from platewatch.app.lists.files.headings import Role
from platewatch.app.lists.files.importing import Choices, Doubt, Plan, RowNote, plan_import
from platewatch.app.lists.hours import named_zone
from platewatch.app.service.service import Service

MAX_IMPORT_BYTES = 32 * 2**20
MAX_SHOWN = 1000
SAMPLE_ROWS = 5
ATTEMPTS = 3

_XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_CSV = {"text/csv": {"schema": {"type": "string"}, "example": "plate\nAB12CDE\n"}}
_BYTES = {"schema": {"type": "string", "format": "binary"}}
_FILE = dict.fromkeys(["application/octet-stream", "text/csv", _XLSX], _BYTES)
_ROLE = f"({'|'.join(Role)})?"
_FIRST = f"The first {MAX_SHOWN:,}."

router = APIRouter(prefix="/v1/lists", tags=["Lists"], responses=refusals(404))


class ImportOptions(BaseModel, frozen=True):
    dry_run: bool = Field(default=False, description="Answer as an import would; change nothing.")
    revision: int | None = Field(
        default=None, description="That of a dry run. A list edited since then gets a 409."
    )
    replace: bool = Field(default=False, description="Remove plates that are not in the file.")
    encoding: str = Field(default="utf-8", description="Of CSV with no byte-order mark.")
    sheet: str | None = Field(default=None, description="Its name, if a workbook has several.")
    heading_row: int | None = Field(default=None, ge=0, description="Its number, or 0 for none.")
    columns: str = Field(
        default="",
        pattern=f"^{_ROLE}(,{_ROLE})*$",
        description=f"What each holds, from the left: {', '.join(f'`{role}`' for role in Role)}. "
        "One that is left empty goes by its heading.",
        examples=["ignore,label,plate"],
    )
    date_order: DateOrder | None = Field(default=None, description="Of 01/02/2030.")
    time_zone: str | None = Field(
        default=None,
        description="For days, times and hours that name none. By default, the service's own.",
        examples=["Europe/London"],
    )
    missing_limits: Literal["keep", "drop"] | None = Field(
        default=None, description="For a listed plate's limits that the file has no column for."
    )
    skip_bad_rows: bool = Field(default=False, description="Import the others all the same.")

    def choices(self) -> Choices:
        given = self.columns.rstrip(",")
        roles = [Role(name) if name else None for name in given.split(",")] if given else []
        return Choices(**self.model_dump(exclude={"dry_run", "revision", "columns"}), columns=roles)


class ColumnShape(BaseModel, frozen=True):
    heading: str = Field(examples=["Registration"])
    role: Role | None = Field(description="Null if it must be given in `columns`.")
    samples: list[str] = Field(description="Its first cells.", examples=[["AB12 CDE"]])


class EntryChange(BaseModel, frozen=True):
    before: EntryFields
    after: EntryFields


class ChangesShape(BaseModel, frozen=True):
    added: list[EntryFields] = Field(description=_FIRST)
    changed: list[EntryChange] = Field(description=_FIRST)
    removed: list[EntryFields] = Field(description=_FIRST)


class ImportShape(BaseModel, frozen=True):
    """What an import has done, or would do."""

    dry_run: bool
    revision: int = Field(description="Of the list before it.", examples=[7])
    imported: int = Field(description="Entries, a repeated row counting once.", examples=[240])
    added: int = Field(examples=[3])
    changed: int = Field(examples=[1])
    removed: int = Field(examples=[0])
    unchanged: int = Field(examples=[236])
    changes: ChangesShape
    sheets: list[str] = Field(description="Those of a workbook that hold something.")
    heading_row: int = Field(description="0 if there is none.", examples=[1])
    columns: list[ColumnShape]
    ignored_columns: list[str] = Field(description="The headings of those that are not used.")
    unknown_cameras: list[str] = Field(description="Named in the file, but not set up.")
    skipped: list[RowNote] = Field(description=f"Cells such as `TBC` or `Total`. {_FIRST}")
    bad_rows: list[RowNote] = Field(description="Those that can't be used, and why.")
    doubts: list[Doubt] = Field(description="Each refuses the import, until its option is given.")

    @classmethod
    def of(cls, plan: Plan, revision: int, dry_run: bool, **more: str) -> Self:
        changes, table, shape = plan.changes, plan.table, EntryFields.of
        samples = table.rows[:SAMPLE_ROWS]
        return cls(
            dry_run=dry_run,
            revision=revision,
            imported=len(changes.added) + len(changes.changed) + len(changes.unchanged),
            added=len(changes.added),
            changed=len(changes.changed),
            removed=len(changes.removed),
            unchanged=len(changes.unchanged),
            changes=ChangesShape(
                added=list(map(shape, changes.added[:MAX_SHOWN])),
                changed=[
                    EntryChange(before=shape(old.entry), after=shape(new, used=old.entry.used))
                    for old, new in changes.changed[:MAX_SHOWN]
                ],
                removed=[shape(old.entry) for old in changes.removed[:MAX_SHOWN]],
            ),
            sheets=plan.sheets,
            heading_row=table.heading_row,
            columns=[
                ColumnShape(
                    heading=column.heading,
                    role=column.role,
                    samples=[row.cell(column.place)[:100] for row in samples],
                )
                for column in table.columns
            ],
            ignored_columns=[
                c.heading for c in table.columns if c.role == Role.IGNORE and c.heading
            ],
            unknown_cameras=plan.unknown_cameras[:MAX_SHOWN],
            skipped=plan.skipped[:MAX_SHOWN],
            bad_rows=plan.bad_rows,
            doubts=plan.doubts,
            **more,
        )


class ImportRefusal(ImportShape, frozen=True):
    """Nothing was changed. It shows as much as could be worked out."""

    detail: str = Field(description="All of the doubts, each with the option that settles it.")


@router.get(
    "/{name}/entries.csv",
    response_class=StreamingResponse,
    responses={200: {"content": _CSV}},
    dependencies=[VIEWER],
)
def export_entries(
    plate_list: ListDep, zone: ZoneDep, store: StoreDep, audit: Audit
) -> StreamingResponse:
    """The whole list, as a file that `import` takes."""
    entries = (listed.entry for listed in store.lists.iter_entries(plate_list.name))
    chunks = write_csv(entries, named_zone(zone) if zone else None)
    disposition = f"attachment; filename*=UTF-8''{quote(plate_list.name)}.csv"
    audit("list.exported", plate_list.name)
    headers = {"Content-Disposition": disposition}
    return StreamingResponse(chunks, media_type="text/csv", headers=headers)


@router.post(
    "/{name}/import",
    max_body_size=MAX_IMPORT_BYTES,
    response_model=ImportShape,
    responses=refusals(409, 413)
    | {422: {"model": ImportRefusal | Refusal, "description": "There is a doubt, or a bad row"}},
    openapi_extra={"requestBody": {"required": True, "content": _FILE}},
    dependencies=[OPERATOR],
)
async def import_entries(
    request: Request,
    plate_list: ListDep,
    options: Annotated[ImportOptions, Query()],
    service: ServiceDep,
    audit: Audit,
) -> ImportShape | JSONResponse:
    """Import a CSV or .xlsx file, sent as the body: all of it or, at any doubt, none.

    A plate in the file loses the entries that it had on the list. Try it first with `dry_run`.
    """
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(422, "send the file as the body, not in a form: --data-binary @FILE")
    report = await run_in_threadpool(_import, service, plate_list.id, await request.body(), options)
    if report.doubts:
        return JSONResponse(report.model_dump(mode="json"), 422)
    if not options.dry_run:
        counts = report.model_dump(include={"added", "changed", "removed", "unchanged"})
        audit("list.imported", plate_list.name, after=counts)
    return report


@router.post("/{name}/import/undo", responses=refusals(409), dependencies=[OPERATOR])
def undo_import(
    plate_list: ListDep,
    service: ServiceDep,
    audit: Audit,
    at: Annotated[
        datetime | None, Query(description="That of `last_import`, so as to undo no later one.")
    ] = None,
) -> ListShape:
    """Take back the last import that changed the list. Other edits since then stay."""
    lists, last = service.store.lists, plate_list.last_import
    if last and at and at != last.at:
        raise HTTPException(409, "there has been another import since that one")
    if not lists.undo_import(plate_list.name):
        raise HTTPException(409, "there is no import to undo")
    service.matcher.refresh()
    audit("list.import_undone", plate_list.name, before=last)
    return ListShape.model_validate(found(lists.get(plate_list.id), "list"))


def _import(service: Service, list_id: str, data: bytes, options: ImportOptions) -> ImportShape:
    lists = service.store.lists
    for _ in range(ATTEMPTS):  # the list may be edited while the file is read
        plate_list = found(lists.get(list_id), "list")
        if options.revision not in (None, plate_list.revision):
            break
        listed = list(lists.iter_entries(plate_list.name))
        plan = plan_import(data, options.choices(), listed, lists.camera_names())
        if plan.doubts:
            detail = "; ".join(map(_with_its_option, plan.doubts))
            return ImportRefusal.of(plan, plate_list.revision, options.dry_run, detail=detail)
        with suppress(ListChangedError):
            if not options.dry_run:
                lists.apply(plate_list, plan.changes)
                service.matcher.refresh()
            return ImportShape.of(plan, plate_list.revision, options.dry_run)
    raise HTTPException(409, "the list was edited meanwhile: look at the changes again")


def _with_its_option(doubt: Doubt) -> str:
    """A bad row is better mended than skipped, so that option is not put forward."""
    is_choice = doubt.option not in (None, "skip_bad_rows")
    return f"{doubt.detail} (with ?{doubt.option}=)" if is_choice else doubt.detail
