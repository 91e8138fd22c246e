"""What the cameras see, and how they are."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response

from app.api.access import CallerRole
from app.api.camera_shapes import (
    CameraShape,
    CamerasShape,
    LiveShape,
    RejectionShape,
    RejectionsShape,
)
from app.api.dependencies import ServiceDep
from app.api.errors import found, refusals
from app.api.tokens import Role
from app.service.roster import Camera

router = APIRouter(prefix="/v1/cameras", tags=["Cameras"])


def _camera(id: str, service: ServiceDep) -> Camera:
    return found(service.cameras.get(id), "camera")


CameraDep = Annotated[Camera, Depends(_camera)]


@router.get("")
def list_cameras(service: ServiceDep, role: CallerRole) -> CamerasShape:
    """Every camera, with its health."""
    statuses, is_admin = service.supervisor.statuses(), role == Role.ADMIN
    cameras = service.cameras.all()
    return CamerasShape(items=[CameraShape.of(c, statuses.get(c.id), is_admin) for c in cameras])


@router.get("/{id}", responses=refusals(404))
def get_camera(camera: CameraDep, service: ServiceDep, role: CallerRole) -> CameraShape:
    """One camera, with its health."""
    return CameraShape.of(camera, service.supervisor.statuses().get(camera.id), role == Role.ADMIN)


@router.get(
    "/{id}/live",
    response_model=LiveShape,
    responses={204: {"description": "This process has no picture of that camera."}} | refusals(404),
)
def get_live_picture(id: str, service: ServiceDep) -> LiveShape | Response:
    """The latest picture and the plates in it. A picture is encoded only when it is asked for."""
    if not (live := service.fleet.picture(id)):
        _camera(id, service)
        return Response(status_code=204)
    return LiveShape.of(live)


@router.get("/{id}/rejections", responses=refusals(404))
def list_rejections(camera: CameraDep, service: ServiceDep) -> RejectionsShape:
    """The latest plates that made no pass, newest first, each with the reason. Kept in memory."""
    rejected = service.fleet.rejections(camera.id)
    return RejectionsShape(items=[RejectionShape.of(plate) for plate in rejected])
