"""Every router, by how it is guarded."""

from app.api import (
    camera_admin,
    cameras,
    corrections,
    export,
    health,
    list_entries,
    lists,
    metrics,
    passes,
    recognize,
    session,
    statistics,
)
from app.api.live import route as live
from app.compat import codeproject, plate_recognizer

GUARDED = (
    passes.router,
    export.router,
    live.router,
    corrections.router,
    statistics.router,
    lists.router,
    list_entries.router,
    cameras.router,
    camera_admin.router,
    metrics.router,
)
"""Any role may read, and only an admin may use another method."""

SELF_GUARDED = (
    recognize.router,
    plate_recognizer.router,
    codeproject.router,
    session.router,
    health.router,
)
"""Each of these decides for itself who may call it."""
