"""Whether the service is doing its job, and if not, why."""

from collections.abc import Iterator
from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from platewatch.app.api.dependencies import ServiceDep
from platewatch.app.cameras.messages import CameraState, CameraStatus
from platewatch.app.delivery.health import TargetHealth
from platewatch.app.storage.database.base import Room
from platewatch.app.storage.passes.recorder import RecorderHealth

router = APIRouter(tags=["Operations"])


class HealthShape(BaseModel, frozen=True):
    """A caller with no token, where one is needed, gets the status alone."""

    status: Literal["ok", "degraded", "failing"] = Field(
        description="`failing` means that passes are not being stored."
    )
    problems: list[str] = Field(default=[], examples=[["camera gate: wrong password"]])
    version: str | None = None
    cameras: dict[str, CameraState] = Field(default={}, examples=[{"gate": "live"}])
    storage: RecorderHealth | None = None
    deliveries: list[TargetHealth] = []


@router.get("/healthz", response_model_exclude_unset=True, responses={503: {"model": HealthShape}})
@router.head("/healthz", include_in_schema=False)
async def get_health(request: Request, response: Response, service: ServiceDep) -> HealthShape:
    """Status 503 while passes are not being stored, and otherwise 200."""
    storage, targets = service.recorder.health(), service.deliveries.health()
    cameras = list(service.supervisor.statuses().values())
    problems = list(_problems(storage, cameras, targets))
    response.status_code = 503 if storage.error else 200
    brief = HealthShape(status="failing" if storage.error else "degraded" if problems else "ok")
    if request.state.role is None:
        return brief
    return HealthShape(
        status=brief.status,
        problems=problems,
        version=request.app.version,
        cameras={camera.name: camera.state for camera in cameras},
        storage=storage,
        deliveries=targets,
    )


def _problems(
    storage: RecorderHealth, cameras: list[CameraStatus], targets: list[TargetHealth]
) -> Iterator[str]:
    if storage.error:
        yield f"passes are not being stored: {storage.error}"
    elif storage.room == Room.RECORDS_ONLY:
        yield "the disk is nearly full: passes are stored without pictures"
    for camera in cameras:
        if camera.error:
            yield f"camera {camera.name}: {camera.error}"
        elif camera.picture_fault:
            yield f"camera {camera.name}: the picture is {camera.picture_fault}"
    for target in targets:
        if target.state == "failing":
            yield f"delivery to {target.name}: {target.error}"
