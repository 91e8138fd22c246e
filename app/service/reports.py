"""How the processes on one database tell each other of their cameras' health."""

from collections.abc import Collection, Mapping

from pydantic import TypeAdapter

from app.cameras.messages import CameraStatus
from app.service.roster import REPORT_LIFETIME_S, Camera, Origin
from app.storage.store import Store

_STATUS = TypeAdapter(CameraStatus)


def exchange_reports(
    store: Store,
    running: Mapping[str, Camera],
    statuses: Mapping[str, CameraStatus],
    idle: Collection[str],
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
    return {
        id: _STATUS.validate_python(report["status"])
        for id, report in store.cameras.reports(REPORT_LIFETIME_S).items()
        # A stored camera that is neither running nor idle here has been removed.
        if id in idle or (id not in own and report["origin"] != Origin.STORED)
    }
