"""What the cameras see and how they are, and changing them while the service runs."""

from threading import Lock
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Response

from platewatch.app.api.access.audit import Audit
from platewatch.app.api.access.roles import ADMIN, VIEWER, CallerRole, Role
from platewatch.app.api.cameras.shapes import (
    CameraChange,
    CameraShape,
    CamerasShape,
    LiveShape,
    NewCamera,
    RejectionShape,
    RejectionsShape,
)
from platewatch.app.api.dependencies import ServiceDep
from platewatch.app.api.errors import found, refusals
from platewatch.app.service.registry import Camera, CameraFixedError, Origin

router = APIRouter(prefix="/v1/cameras", tags=["Cameras"], dependencies=[VIEWER])

_changing = Lock()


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


@router.post("", status_code=201, responses=refusals(409), dependencies=[ADMIN])
def add_camera(new: NewCamera, service: ServiceDep, role: CallerRole, audit: Audit) -> CameraShape:
    """Add a network camera. It starts at once, and again after a restart."""
    camera = service.cameras.add(new.applied_to(None))
    audit("camera.created", camera.config.name, after=_for_audit(camera))
    return get_camera(camera, service, role)


@router.patch("/{id}", responses=refusals(404, 409), dependencies=[ADMIN])
def change_camera(
    id: str, change: CameraChange, service: ServiceDep, role: CallerRole, audit: Audit
) -> CameraShape:
    """Change the fields that are sent.

    A `***` in `source` keeps the stored secret, as long as the scheme, host and port are the same.
    A new `rotation` or `flip` turns the zones, masks and direction that are not changed with it.
    """
    with _changing:
        camera = _camera(id, service)
        if change.version not in (None, camera.version):
            raise HTTPException(409, "this camera was changed elsewhere since you opened it")
        old, new = camera.config, change.applied_to(camera.config)
        is_typed = camera.origin == Origin.COMMAND_LINE
        if is_typed and (new.name, new.source) != (old.name, old.source):
            raise CameraFixedError("the name and the source come from the command line")
        changed = found(service.cameras.change(camera.id, new), "camera")
    after = _for_audit(changed)
    if new.source != old.source and str(new.source) == str(old.source):
        after["login"] = "changed"
    audit("camera.changed", new.name, before=_for_audit(camera), after=after)
    return get_camera(changed, service, role)


@router.delete("/{id}", status_code=204, responses=refusals(404, 409), dependencies=[ADMIN])
def remove_camera(camera: CameraDep, service: ServiceDep, audit: Audit) -> None:
    """Stop a camera and forget it. Its passes stay."""
    service.cameras.remove(camera.id)
    audit("camera.deleted", camera.config.name, before=_for_audit(camera))


def _for_audit(camera: Camera) -> dict[str, Any]:
    return camera.config.model_dump(mode="json")
