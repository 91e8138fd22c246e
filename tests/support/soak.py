"""Eight RTSP cameras that keep losing their stream, and subscribers that come and go."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import cv2
import psutil

from platewatch.app.passes.records import EventKind
from platewatch.models.training.traffic import demo_scene, still, write_clip
from tests.support.rtsp import RtspServer, to_h264
from tests.support.server import ServeProcess, receive, serve_process
from tests.support.subscribers import reset, stalled_subscriber
from tests.support.waiting import wait_until

EVERY_KIND = "&".join(f"type={kind}" for kind in EventKind)
CAMERAS = 8
SIZE = (640, 480)
FPS = 5
CLIP_S = 24
CHURNERS = 12
SERVER_KILLED_EVERY = 4


@dataclass(frozen=True, slots=True)
class Sample:
    elapsed_s: float
    reconnects: int
    subscriptions: int
    events: int
    memory_mb: float
    threads: int
    descriptors: int


def soak(folder: Path, reconnects: int, duration_s: float) -> Iterator[Sample]:
    """A sample a round. In each, every camera loses its stream and gets it back."""
    rounds = math.ceil(reconnects / CAMERAS)
    round_s = duration_s / rounds
    drawn = write_clip(folder / "traffic.avi", demo_scene(SIZE), min(CLIP_S, round_s + 4), FPS)
    clip = to_h264(drawn, folder / "traffic.mp4", "-g", FPS)
    with RtspServer(folder) as rtsp:
        url = rtsp.publish(clip)
        with serve_process(folder, *(f"gate-{n}={url}" for n in range(CAMERAS))) as server:
            _wait_for_cameras(server, reconnects=0)
            start_s, seq = time.monotonic(), 0
            for number in range(1, rounds + 1):
                if number % SERVER_KILLED_EVERY == 0:
                    rtsp.kill()
                    rtsp.start()
                rtsp.publish(clip)
                with ExitStack() as crowd:
                    _churn(server, crowd)
                    reconnected = _wait_for_cameras(server, reconnects=number)
                    _browse(server)
                    seq = _read_on(server, seq, until_s=start_s + number * round_s)
                wait_until(lambda: "platewatch_subscribers 0.0" in server.http.get("/metrics").text)
                counts = reconnected, number * (CHURNERS + 1), seq
                yield Sample(time.monotonic() - start_s, *counts, *_resources(server))
        assert " ERROR " not in server.output(), server.output()


def _wait_for_cameras(server: ServeProcess, reconnects: int) -> int:
    def total() -> list[int] | None:
        time.sleep(0.2)
        cameras = server.get("/v1/cameras")["items"]
        back = all(c["state"] == "live" and c["reconnects"] >= reconnects for c in cameras)
        return [camera["reconnects"] for camera in cameras] if back else None

    return sum(wait_until(total, timeout_s=120))


def _churn(server: ServeProcess, crowd: ExitStack) -> None:
    """A third stay and never read, a third say goodbye, and a third vanish."""
    for _ in range(CHURNERS // 3):
        crowd.enter_context(stalled_subscriber(server, "after=0"))
        with server.subscribe(max_queue=None), server.subscribe(max_queue=None) as vanishing:
            reset(vanishing)


def _browse(server: ServeProcess) -> None:
    for item in server.get("/v1/plates", limit=5)["items"]:
        server.http.get(item["frame_image"]).raise_for_status()
    for camera in server.get("/v1/cameras")["items"]:
        server.http.get(f"/v1/cameras/{camera['id']}/live").raise_for_status()
    picture = {"image": cv2.imencode(".jpg", still("AB12CDE"))[1].tobytes()}
    server.http.post("/v1/recognize", files=picture).raise_for_status()
    server.http.get("/v1/plates.csv").raise_for_status()


def _read_on(server: ServeProcess, seq: int, until_s: float) -> int:
    """One subscriber resumes in every round, and must get each event once."""
    newest = server.get("/v1/plates", limit=1)["seq"]
    with (
        server.subscribe(f"after={seq}&{EVERY_KIND}", max_queue=None) as socket,
        suppress(TimeoutError),
    ):
        while seq < newest or time.monotonic() < until_s:
            event = receive(socket) if seq < newest else receive(socket, until_s - time.monotonic())
            seq += 1
            assert event["seq"] == seq, event
    assert seq >= newest
    return seq


def _resources(server: ServeProcess) -> tuple[float, int, int]:
    process = psutil.Process(server.process.pid)
    return process.memory_info().rss / 2**20, process.num_threads(), process.num_fds()
