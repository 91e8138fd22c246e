"""Adding, testing, changing and removing cameras while the service runs."""

from collections.abc import AsyncIterator

from fastapi import APIRouter, Depends, Request

from app.api.access import CallerRole
from app.api.camera_edits import CameraChange, CameraEditError, CameraTrial, NewCamera
from app.api.camera_shapes import CameraShape, CheckShape
from app.api.cameras import CameraDep, get_camera
from app.api.dependencies import ServiceDep
from app.api.errors import found, refusals
from app.cameras.check import check_camera
from app.cameras.url import CameraUrl
from app.recognition import with_regions
from app.service.roster import CameraFixedError, Origin

router = APIRouter(prefix="/v1/cameras", tags=["Cameras"])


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
