"""Prometheus metrics, gathered when they are asked for. No label holds a plate or a secret."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge

from platewatch.app.api.access.roles import VIEWER
from platewatch.app.api.passes.hub import Hub
from platewatch.app.api.uploads import Uploads
from platewatch.app.cameras.messages import CameraState, CameraStatus
from platewatch.app.delivery.health import TargetHealth
from platewatch.app.parking.records import Site
from platewatch.app.service.service import Service
from platewatch.app.storage.database.base import Room
from platewatch.app.storage.passes.recorder import RecorderHealth

Subject = TypeVar("Subject")
Kind = type[Counter] | type[Gauge]
Table = dict[str, tuple[Kind, str, Callable[[Subject], float]]]

CAMERA: Table[CameraStatus] = {
    "camera_live": (Gauge, "1 while frames arrive.", lambda c: c.state == CameraState.LIVE),
    "camera_picture_fault": (Gauge, "1 if black or frozen.", lambda c: bool(c.picture_fault)),
    "camera_fps": (Gauge, "Frames received a second.", lambda c: c.fps),
    "camera_delay_seconds": (Gauge, "From capture to the end of analysis.", lambda c: c.delay_s),
    "camera_frames_received": (Counter, "Frames received.", lambda c: c.frames_received),
    "camera_frames_decoded": (Counter, "Frames decoded.", lambda c: c.frames_decoded),
    "camera_frames_analysed": (Counter, "Frames analysed.", lambda c: c.frames_analysed),
    "camera_frames_dropped": (Counter, "Frames that found no worker.", lambda c: c.frames_dropped),
    "camera_analysis_seconds": (Counter, "Workers' time.", lambda c: c.analysis_s),
    "camera_reconnects": (Counter, "Reconnections.", lambda c: c.reconnects),
}
STORAGE: Table[RecorderHealth] = {
    "storage_up": (Gauge, "1 while passes are stored.", lambda s: not s.error),
    "storage_keeps_pictures": (Gauge, "0 near a full disk.", lambda s: s.room == Room.AMPLE),
    "storage_queued": (Gauge, "Messages that wait to be stored.", lambda s: s.queued),
    "storage_events_unstored": (Counter, "Events sent with no seq.", lambda s: s.events_unstored),
    "storage_pictures_dropped": (Counter, "Pictures not stored.", lambda s: s.pictures_dropped),
    "storage_messages_dropped": (Counter, "Messages lost.", lambda s: s.messages_dropped),
}
DELIVERY: Table[TargetHealth] = {
    "delivery_failing": (Gauge, "1 while the target fails.", lambda t: t.state == "failing"),
    "delivery_backlog": (Gauge, "Events that wait.", lambda t: t.backlog),
    "delivery_delivered": (Counter, "Events delivered.", lambda t: t.delivered),
    "delivery_skipped": (Counter, "Events given up.", lambda t: t.skipped),
    "delivery_failures": (Counter, "Failed tries.", lambda t: t.failures),
}
SITE: Table[Site] = {
    "site_inside": (Gauge, "Vehicles in a car park.", lambda s: s.inside),
    "site_capacity": (Gauge, "Its spaces, or NaN.", lambda s: s.capacity or math.nan),
}
SUBSCRIBERS: Table[Hub] = {
    "subscribers": (Gauge, "Open websockets.", lambda h: h.subscribers),
    "subscriber_overflows": (Counter, "Times that one fell behind.", lambda h: h.overflows),
    "subscriber_stalls": (Counter, "Closed for not reading.", lambda h: h.stalls),
}
UPLOADS: Table[Uploads] = {
    "uploads_recognised": (Counter, "Pictures read.", lambda u: u.recognised),
    "uploads_work_seconds": (Counter, "Spent decoding and recognising.", lambda u: u.work_s),
    "uploads_refused": (Counter, "Found too many waiting.", lambda u: u.admission.refused),
}

router = APIRouter(tags=["Operations"])


@router.get("/metrics", response_class=PlainTextResponse, dependencies=[VIEWER])
def get_metrics(request: Request) -> PlainTextResponse:
    """In Prometheus' text format."""
    text = generate_latest(request.app.state.metrics)
    return PlainTextResponse(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@dataclass(frozen=True, slots=True, eq=False)
class ServiceCollector:
    service: Service
    hub: Hub
    uploads: Uploads

    def collect(self) -> Iterator[Metric]:
        cameras = self.service.fleet.statuses().values()
        yield from _tabulated(CAMERA, ["camera"], {(c.name,): c for c in cameras})
        targets = self.service.deliveries.health()
        yield from _tabulated(DELIVERY, ["target"], {(t.name,): t for t in targets})
        yield from _tabulated(
            SITE, ["site"], {(s.name,): s for s in self.service.parking.occupancy()}
        )
        yield from _tabulated(STORAGE, [], {(): self.service.recorder.health()})
        yield from _tabulated(SUBSCRIBERS, [], {(): self.hub})
        yield from _tabulated(UPLOADS, [], {(): self.uploads})
        yield _family(Counter, "events", "Published.", ["camera", "type"], dict(self.hub.events))
        rejections = {(c.name, why): n for c in cameras for why, n in c.rejections.items()}
        yield _family(Counter, "rejections", "Made no pass.", ["camera", "reason"], rejections)
        yield _family(Gauge, "threads", "Python's threads.", [], {(): threading.active_count()})


def _tabulated(
    table: Table[Subject], labels: list[str], subjects: Mapping[Any, Subject]
) -> Iterable[Metric]:
    for name, (kind, help, read) in table.items():
        yield _family(kind, name, help, labels, {key: read(s) for key, s in subjects.items()})


def _family(
    kind: Kind, name: str, help: str, labels: list[str], values: Mapping[Any, float]
) -> Metric:
    family = kind(f"platewatch_{name}", help, labels=labels)
    for label_values, value in values.items():
        family.add_metric(label_values, value)
    return family
