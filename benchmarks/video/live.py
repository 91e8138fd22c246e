"""Measures the running service from outside, as a subscriber and by its process."""

import json
import math
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import psutil
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.video.files import CpuCost
from benchmarks.video.reels import Reel
from benchmarks.video.rig import Feed, live_service
from benchmarks.video.score import Tally, Told, score_reel, total
from benchmarks.video.shots import SLOT_S
from platewatch.app.cameras.capture.connection import connect
from platewatch.app.settings.camera_url import CameraUrl
from platewatch.pipeline.engines import EngineName
from platewatch.pipeline.geometry import Box
from tests.support.server import ServeProcess

LAST_EVENTS_S = 3
"""For the passes of the last slot to leave."""
SAMPLE_INTERVAL_S = 2
CPU_WINDOW_S = 20


@dataclass(frozen=True, slots=True)
class Sample:
    time_s: float
    cpu_s: float
    memory_mb: float
    analysed: float
    dropped: float
    lag_s: float
    """From capture to the end of analysis, for the latest frame of the worst camera."""

    @classmethod
    def of(cls, service: ServeProcess) -> "Sample":
        process = psutil.Process(service.process.pid)
        families = text_string_to_metric_families(service.http.get("/metrics").text)
        metrics = {family.name: [s.value for s in family.samples] for family in families}
        return cls(
            time_s=time.time(),
            cpu_s=sum(process.cpu_times()[:2]),
            memory_mb=process.memory_info().rss / 1e6,
            analysed=sum(metrics["platewatch_camera_frames_analysed"]),
            dropped=sum(metrics["platewatch_camera_frames_dropped"]),
            lag_s=max(metrics["platewatch_camera_delay_seconds"]),
        )


@dataclass(frozen=True, slots=True)
class LiveRun:
    tally: Tally
    slots: list[tuple[Reel, range]]
    samples: list[Sample]

    @property
    def cores(self) -> float:
        first, last = self.samples[0], self.samples[-1]
        return (last.cpu_s - first.cpu_s) / (last.time_s - first.time_s)

    @property
    def dropped_share(self) -> float:
        first, last = self.samples[0], self.samples[-1]
        dropped = last.dropped - first.dropped
        return dropped / (dropped + last.analysed - first.analysed)


def run_live(
    reels: Sequence[Reel],
    cameras: int,
    folder: Path,
    engine: EngineName,
    duration_s: float,
    slowdown: float = 1,
    loss: float = 0,
) -> LiveRun:
    with (
        live_service(reels, cameras, folder, engine, slowdown, loss) as (service, feeds),
        service.subscribe(max_queue=None) as websocket,
    ):
        samples, messages = [Sample.of(service)], []
        while samples[-1].time_s < samples[0].time_s + SLOT_S + duration_s + LAST_EVENTS_S:
            with suppress(TimeoutError):
                while (left_s := samples[-1].time_s + SAMPLE_INTERVAL_S - time.time()) > 0:
                    messages.append((json.loads(websocket.recv(left_s)), time.time()))
            samples.append(Sample.of(service))
    slots = {name: _slots(feed, samples[0].time_s, duration_s) for name, feed in feeds.items()}
    tallies = [score_reel(f.reel, _told(messages, n, f), slots[n]) for n, f in feeds.items()]
    return LiveRun(total(tallies), [(f.reel, slots[n]) for n, f in feeds.items()], samples)


def live_cpu_cost(reel: Reel, folder: Path, engine: EngineName) -> CpuCost:
    """The whole service with one camera, while this thread only decodes the same stream."""
    with live_service([reel], 1, folder, engine) as (service, feeds):
        process = psutil.Process(service.process.pid)
        with closing(connect(CameraUrl.parse(feeds["camera0"].url))) as capture:
            marks = []
            for position_s in capture:
                if position_s >= SLOT_S + len(marks) * CPU_WINDOW_S:
                    marks.append((time.thread_time(), sum(process.cpu_times()[:2])))
                if len(marks) == 2:
                    break
    return CpuCost(*((end - start) / CPU_WINDOW_S for start, end in zip(*marks, strict=True)))


def _slots(feed: Feed, start_s: float, duration_s: float) -> range:
    first = math.ceil((start_s - feed.origin_s) / SLOT_S)
    return range(first, first + round(duration_s / SLOT_S))


def _told(messages: list[tuple[dict, float]], camera: str, feed: Feed) -> list[Told]:
    own = [(m, arrival_s) for m, arrival_s in messages if m["plate"]["camera"] == camera]
    latest = {message["plate"]["id"]: message["plate"] for message, _ in own}
    told = []
    for message, arrival_s in own:
        if message["type"] == "seen":
            last = latest[message["plate"]["id"]]
            seen = message["plate"]["text"], arrival_s - feed.origin_s
            times = [datetime.fromisoformat(last[key]) for key in ("first_seen", "last_seen")]
            into_s = [moment.timestamp() - feed.origin_s for moment in times]
            told.append(Told(*seen, last["text"], Box(**last["box"]), *into_s))
    return told
