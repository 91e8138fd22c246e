"""How the processes on one database tell each other of their cameras' health."""

from collections.abc import Mapping

from pydantic import TypeAdapter

from app.cameras.messages import CameraStatus
from app.service.roster import REPORT_LIFETIME_S, Camera
from app.storage.store import Store

_STATUS = TypeAdapter(CameraStatus)


def exchange_reports(
    store: Store, running: Mapping[str, Camera], statuses: Mapping[str, CameraStatus]
) -> dict[str, CameraStatus]:
    """Report on the cameras that run here, with their sources redacted, and hear of the others."""
    own = {
        id: {
            "origin": camera.origin,
            "config": camera.config.model_dump(mode="json"),
            "status": _STATUS.dump_python(statuses[id], mode="json"),
        }
        for id, camera in running.items()
        if id in statuses
    }
    if own:
        store.cameras.report(own)
    reports = store.cameras.reports(REPORT_LIFETIME_S)
    return {id: _STATUS.validate_python(r["status"]) for id, r in reports.items() if id not in own}
