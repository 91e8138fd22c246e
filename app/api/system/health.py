"""Whether the service is doing its job and, for an admin, its disk, retention and backups."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field

from platewatch.app.api.access.audit import Audit
from platewatch.app.api.access.roles import ADMIN, ANYONE
from platewatch.app.api.dependencies import ServiceDep
from platewatch.app.api.errors import found, refusals
from platewatch.app.cameras.messages import CameraState
from platewatch.app.delivery.health import TargetHealth
from platewatch.app.service.backups import Backup
from platewatch.app.settings.storage import Retention
from platewatch.app.storage.passes.recorder import RecorderHealth
from platewatch.app.storage.usage import DiskUse

router = APIRouter(tags=["Operations"])


class ModelsShape(BaseModel, frozen=True):
    engine: str = Field(examples=["neural"])
    provider: str | None = Field(examples=["CPUExecutionProvider"])
    own_files: list[str] = Field(description="Those of `model_dir` that replace shipped ones.")


class HealthShape(BaseModel, frozen=True):
    """A caller with no token, where one is needed, gets the status alone."""

    status: Literal["ok", "degraded", "failing"] = Field(
        description="`failing` means that passes are not being stored."
    )
    problems: list[str] = Field(default=[], examples=[["camera gate: wrong password"]])
    version: str | None = None
    models: ModelsShape | None = None
    cameras: dict[str, CameraState] = Field(default={}, examples=[{"gate": "live"}])
    storage: RecorderHealth | None = None
    deliveries: list[TargetHealth] = []


class SystemShape(BaseModel, frozen=True):
    database: str = Field(description="A file's path, or `PostgreSQL`.")
    disk: DiskUse
    retention: Retention
    fixed: list[str] = Field(description="The limits that the settings set, and so HTTP can't.")
    backups: list[Backup]
    backup_progress: float | None = Field(description="From 0 to 1, while one is being made.")
    backup_error: str | None


@router.get(
    "/healthz",
    response_model_exclude_unset=True,
    responses={503: {"model": HealthShape}},
    dependencies=[ANYONE],
)
@router.head("/healthz", include_in_schema=False, dependencies=[ANYONE])
async def get_health(request: Request, response: Response, service: ServiceDep) -> HealthShape:
    """Status 503 while passes are not being stored, and otherwise 200."""
    storage, problems = service.recorder.health(), [p.detail for p in service.health.problems()]
    problems += filter(None, [request.app.state.audit.problem])
    response.status_code = 503 if storage.error else 200
    brief = HealthShape(status="failing" if storage.error else "degraded" if problems else "ok")
    if request.state.role is None:
        return brief
    engine = service.recognizer.engine
    own_files = [path.name for path in engine.own_models]
    return HealthShape(
        status=brief.status,
        problems=problems,
        version=request.app.version,
        models=ModelsShape(
            engine=service.settings.engine, provider=engine.provider, own_files=own_files
        ),
        cameras={camera.name: camera.state for camera in service.supervisor.statuses().values()},
        storage=storage,
        deliveries=service.deliveries.health(),
    )


@router.get("/v1/system", dependencies=[ADMIN])
def get_system(service: ServiceDep) -> SystemShape:
    """The disk's use and the days left, retention, and the backups in the data folder."""
    maintenance, backups = service.store.maintenance, service.backups
    return SystemShape(
        database=service.store.database.name,
        disk=service.health.disk_use(),
        retention=maintenance.retention(),
        fixed=list(maintenance.fixed),
        backup_progress=backups.progress,
        backup_error=backups.error,
        backups=backups.all(),
    )


@router.patch("/v1/system/retention", responses=refusals(409), dependencies=[ADMIN])
def change_retention(change: Retention, service: ServiceDep, audit: Audit) -> Retention:
    """Change the limits that are sent; null removes one. What is past them is deleted at once."""
    maintenance, given = service.store.maintenance, change.model_dump(exclude_unset=True)
    for name, value in maintenance.fixed.items():
        if given.get(name, value) != value:
            raise HTTPException(409, f"{name} comes from the settings: change it there")
    old = maintenance.retention()
    maintenance.set_retention(new := old.model_copy(update=given))
    audit("retention.changed", "retention", before=old, after=new)
    return new


@router.post("/v1/system/backups", status_code=202, dependencies=[ADMIN])
def start_backup(service: ServiceDep, audit: Audit) -> SystemShape:
    """Start copying the whole store to `backups` in the data folder."""
    audit("backup.started", service.backups.begin())
    return get_system(service)


@router.delete(
    "/v1/system/backups/{name}", status_code=204, responses=refusals(404), dependencies=[ADMIN]
)
def delete_backup(name: str, service: ServiceDep, audit: Audit) -> None:
    """Delete one of those backups."""
    audit("backup.deleted", found(service.backups.remove(name), "backup").name)
