"""What the cameras see and how they are, and changing them while the service runs."""

from collections.abc import AsyncIterator
from typing import Annotated

from fastapi import APIRouter, Depends, Request, Response

from platewatch.app.api.access.roles import CallerRole, Role
from platewatch.app.api.cameras.shapes import (
    CameraChange,
    CameraEditError,
    CameraShape,
    CamerasShape,
    CameraTrial,
    CheckShape,
    LiveShape,
    NewCamera,
    RejectionShape,
    RejectionsShape,
)
from platewatch.app.api.dependencies import ServiceDep
from platewatch.app.api.errors import found, refusals
from platewatch.app.cameras.check import check_camera
from platewatch.app.service.registry import Camera, CameraFixedError, Origin
from platewatch.app.settings.camera_url import CameraUrl
from platewatch.app.stills.recognition import with_regions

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


@router.post("", status_code=201, responses=refusals(409))
def add_camera(new: NewCamera, service: ServiceDep, role: CallerRole) -> CameraShape:
    """Add a network camera. It starts at once, and again after a restart."""
    return get_camera(service.cameras.add(new.applied_to(None)), service, role)


@router.patch("/{id}", responses=refusals(404, 409))
def change_camera(
    camera: CameraDep, change: CameraChange, service: ServiceDep, role: CallerRole
) -> CameraShape:
    """Change the fields that are sent.

    A `***` in `source` keeps the stored secret, as long as the scheme, host and port are the same.
    """
    old, new = camera.config, change.applied_to(camera.config)
    if camera.origin == Origin.COMMAND_LINE and (new.name, new.source) != (old.name, old.source):
        raise CameraFixedError("the name and the source come from the command line")
    changed = found(service.cameras.change(camera.id, new), "camera")
    if new.name != old.name:
        service.store.lists.rename_camera(old.name, new.name)
    return get_camera(changed, service, role)


@router.delete("/{id}", status_code=204, responses=refusals(404, 409))
def remove_camera(camera: CameraDep, service: ServiceDep) -> None:
    """Stop a camera and forget it. Its passes stay."""
    service.cameras.remove(camera.id)


async def _admit_check(request: Request) -> AsyncIterator[None]:
    """Each check holds a thread and a decoder for seconds."""
    with request.app.state.checks.admitted():
        yield


@router.post("/check", responses=refusals(404, 429), dependencies=[Depends(_admit_check)])
def check(trial: CameraTrial, service: ServiceDep) -> CheckShape:
    """Watch a network camera for five seconds, as `platewatch check` does. Nothing is stored."""
    stored = found(service.cameras.get(trial.camera_id), "camera") if trial.camera_id else None
    config = trial.applied_to(stored.config if stored else None)
    if not isinstance(config.source, CameraUrl):
        raise CameraEditError("only a network stream can be checked here")
    recognizer = with_regions(service.recognizer, config.regions, service.settings.formats)
    return CheckShape.of(check_camera(config, recognizer, run=service.pool.submit))
