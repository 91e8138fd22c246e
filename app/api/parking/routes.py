"""Sites, their visits and their reports."""

from dataclasses import astuple, fields
from datetime import UTC, date, datetime, timedelta
from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Response
from pydantic import ValidationError

from platewatch.app.api.access.audit import Audit
from platewatch.app.api.access.roles import ADMIN, OPERATOR, VIEWER
from platewatch.app.api.dependencies import ServiceDep
from platewatch.app.api.errors import found, refusals
from platewatch.app.api.parking.shapes import (
    Count,
    DayShape,
    Pairing,
    ReportShape,
    SiteChange,
    SiteShape,
    SitesShape,
    VisitQuery,
    VisitShape,
    VisitsShape,
)
from platewatch.app.errors import UsageError
from platewatch.app.lists.hours import named_zone
from platewatch.app.parking.records import Site, SiteConfig
from platewatch.app.rules.rule import first_fault
from platewatch.app.service.service import Service
from platewatch.app.spreadsheet import csv_chunks
from platewatch.app.storage.parking.reports import Day, Reports
from platewatch.app.storage.parking.sites import VisitSearch

USUAL_DAYS = 31
MAX_DAYS = 366
YEARS = range(2000, 3000)

router = APIRouter(prefix="/v1", tags=["Car parks"], dependencies=[VIEWER], responses=refusals(404))


def _named_site(
    name: Annotated[str, Path(description="Its name in any letter case, or its id.")],
    service: ServiceDep,
) -> Site:
    return found(service.parking.sites.get(name), "site")


SiteDep = Annotated[Site, Depends(_named_site)]


def _reports(
    site: SiteDep,
    service: ServiceDep,
    time_zone: Annotated[str | None, Query(max_length=64, description="Unset, the site's.")] = None,
) -> Reports:
    return Reports(service.store.database, site.id, named_zone(time_zone or site.config.time_zone))


ReportsDep = Annotated[Reports, Depends(_reports)]


@router.get("/sites")
def list_sites(service: ServiceDep) -> SitesShape:
    """All sites, by name."""
    return SitesShape(items=[get_site(site, service) for site in service.parking.sites.all()])


@router.post("/sites", status_code=201, responses=refusals(409), dependencies=[ADMIN])
def create_site(new: SiteConfig, service: ServiceDep, audit: Audit) -> SiteShape:
    """Make a site. It is empty, and counts the passes from now on."""
    service.cameras.note_names()
    made = get_site(service.parking.sites.create(new), service)
    audit("site.created", made.name, after=made)
    return made


@router.get("/sites/{name}")
def get_site(site: SiteDep, service: ServiceDep) -> SiteShape:
    """One site, and how many are inside."""
    sites = service.parking.sites
    return SiteShape.of(site, sites.spelled(site.config), sites.unmatched(site.config))


@router.patch("/sites/{name}", responses=refusals(409), dependencies=[ADMIN])
def change_site(
    old: SiteDep,
    change: SiteChange,  # type: ignore[valid-type]
    service: ServiceDep,
    audit: Audit,
) -> SiteShape:
    """Change the fields that are sent. Its visits stay."""

    def changed(config: SiteConfig) -> SiteConfig:
        sent = change.model_dump(exclude_unset=True)  # type: ignore[attr-defined]
        try:
            return SiteConfig.model_validate(config.model_dump() | sent)
        except ValidationError as error:
            raise UsageError(first_fault(error)) from None

    service.cameras.note_names()
    new = get_site(found(service.parking.sites.change(old.id, changed), "site"), service)
    audit("site.changed", new.name, before=get_site(old, service), after=new)
    return new


@router.delete("/sites/{name}", status_code=204, dependencies=[ADMIN])
def delete_site(site: SiteDep, service: ServiceDep, audit: Audit) -> None:
    """Delete a site with its visits and reports. Their passes stay."""
    service.parking.sites.delete(site.id)
    audit("site.deleted", site.name, before=get_site(site, service))


@router.put("/sites/{name}/count", dependencies=[OPERATOR])
def set_count(site: SiteDep, count: Count, service: ServiceDep, audit: Audit) -> SiteShape:
    """Say how many are inside. If that is fewer than the visits, the oldest are closed."""
    with service.parking.ledger(site.id) as ledger:
        ledger.set_count(count.inside)
    audit("site.counted", site.name, before={"inside": site.inside}, after=count)
    return get_site(ledger.site, service)


@router.get("/sites/{name}/day")
def get_day(
    reports: ReportsDep, day: Annotated[date | None, Query(description="Unset, today.")] = None
) -> DayShape:
    """The occupancy over one local day, and the lengths of its stays."""
    now = datetime.now(UTC)
    day = _checked(day or now.astimezone(reports.zone).date())
    so_far = [quarter for quarter in reports.quarters(day) if quarter.start <= now]
    return DayShape(
        day=day, time_zone=str(reports.zone), occupancy=so_far, stays=reports.stays(day)
    )


@router.get("/sites/{name}/report")
def get_report(
    reports: ReportsDep,
    first: Annotated[date | None, Query(description="Unset, 30 days before the last.")] = None,
    last: Annotated[date | None, Query(description="Unset, today.")] = None,
) -> ReportShape:
    """A row for each local day from the first to the last."""
    last = _checked(last or datetime.now(reports.zone).date())
    first = _checked(first or last - timedelta(USUAL_DAYS - 1))
    if not 0 <= (last - first).days < MAX_DAYS:
        raise HTTPException(422, f"a report has 1 to {MAX_DAYS} days, from `first` to `last`")
    return ReportShape(time_zone=str(reports.zone), items=reports.days(first, last))


@router.get(
    "/sites/{name}/report.csv",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}}}},
)
def export_report(report: Annotated[ReportShape, Depends(get_report)]) -> Response:
    """The report, for a spreadsheet."""
    text = "".join(csv_chunks([each.name for each in fields(Day)], map(astuple, report.items)))
    name = f"visits-{report.items[0].day}-to-{report.items[-1].day}.csv"
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(text, media_type="text/csv", headers=headers)


@router.get("/visits")
def list_visits(
    query: Annotated[VisitQuery, Query()], service: ServiceDep, audit: Audit
) -> VisitsShape:
    """Visits, newest first. A text is looked for in both of their passes."""
    sites = service.parking.sites
    site_id = found(sites.get(query.site), "site").id if query.site else None
    search = VisitSearch(
        site_id, query.text, query.status, query.overstayed, query.since, query.until
    )
    shown, following = sites.search(search, query.limit, query.cursor)
    if query.text and not query.cursor:
        audit("plate.searched", query.text)
    names = _site_names(service)
    return VisitsShape(items=[VisitShape.of(each, names) for each in shown], next=following)


@router.get("/visits/{id:uuid}")
def get_visit(id: UUID, service: ServiceDep) -> VisitShape:
    """One visit. A lone exit's id ends when it is paired: the visit then has its entry's."""
    return VisitShape.of(found(service.parking.sites.visit(id), "visit"), _site_names(service))


@router.post("/visits/{id:uuid}/close", dependencies=[OPERATOR])
def close_visit(id: UUID, service: ServiceDep, audit: Audit) -> VisitShape:
    """Say that a vehicle is no longer inside. An exit of its that comes later is still paired."""
    visit = get_visit(id, service)
    with service.parking.ledger(visit.site_id) as ledger:
        ledger.close(id)
    audit("visit.closed", visit.site, after={"visit": str(id), "text": visit.text})
    return get_visit(id, service)


@router.post("/visits/{id:uuid}/pair", dependencies=[OPERATOR])
def pair_visit(id: UUID, pairing: Pairing, service: ServiceDep, audit: Audit) -> VisitShape:
    """Say whose exit this visit's is. Returns the visit that now has it."""
    visit = get_visit(id, service)
    with service.parking.ledger(visit.site_id) as ledger:
        holder = ledger.pair_by_hand(id, pairing.entry)
    audit("visit.paired", visit.site, after={"visit": str(holder.id), "text": visit.text})
    return get_visit(holder.id, service)


def _site_names(service: Service) -> dict[str, str]:
    return {site.id: site.name for site in service.parking.sites.all()}


def _checked(day: date) -> date:
    if day.year not in YEARS:
        raise HTTPException(422, f"days are from the year {YEARS[0]} to {YEARS[-1]}")
    return day
