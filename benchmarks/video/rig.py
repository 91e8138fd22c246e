"""Reels played as RTSP cameras through MediaMTX, and a real `platewatch serve` watching them."""

import json
import os
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.video.reels import FPS, Reel
from platewatch.pipeline.engines import EngineName
from tests.support.links import link_to
from tests.support.rtsp import RtspServer
from tests.support.server import ServeProcess, serve_process
from tests.support.waiting import wait_until

FRAMES_TIMED = 8
SETTLING_S = 1


@dataclass(frozen=True, slots=True)
class Feed:
    reel: Reel
    url: str
    origin_s: float
    """The Unix time at which its first frame was due to be sent."""


@contextmanager
def live_service(
    reels: Sequence[Reel],
    cameras: int,
    folder: Path,
    engine: EngineName,
    slowdown: float = 1,
    loss: float = 0,
) -> Iterator[tuple[ServeProcess, dict[str, Feed]]]:
    """With the feeds by camera name, once all are live. Further cameras share the first feeds."""
    clips = {reel: reel.clip(folder) for reel in reels[:cameras]}
    with (
        TemporaryDirectory() as name,
        RtspServer(scratch := Path(name)) as rtsp,
        link_to(rtsp, loss=loss) as link,
    ):
        feeds = [_publish(rtsp, reel, clip, scratch) for reel, clip in clips.items()]
        feeds = [replace(feed, url=link.carry(feed.url)) for feed in feeds] if loss else feeds
        by_name = {f"camera{index}": feeds[index % len(feeds)] for index in range(cameras)}
        arguments = "--engine", engine, "--config", _write_settings(scratch, by_name)
        with serve_process(scratch, *arguments, env=_slowing(slowdown)) as service:
            wait_until(
                lambda: {c["state"] for c in service.get("/v1/cameras")["items"]} == {"live"}
            )
            time.sleep(SETTLING_S)
            yield service, by_name


def _publish(rtsp: RtspServer, reel: Reel, clip: Path, scratch: Path) -> Feed:
    """FFmpeg also writes a line to a pipe as it sends each of the first frames."""
    os.mkfifo(pipe := scratch / clip.stem)
    lines = f"-c copy -frames:v {FRAMES_TIMED} -flush_packets 1 -y -f framecrc".split()
    with ThreadPoolExecutor(1) as pool:
        origin = pool.submit(_origin_s, pipe)
        url = rtsp.publish(clip, clip.stem, options=[*lines, pipe, "-c", "copy"])
        return Feed(reel, url, origin.result())


def _origin_s(pipe: Path) -> float:
    with pipe.open() as lines:
        frames = islice((line for line in lines if not line.startswith("#")), FRAMES_TIMED)
        return min(time.time() - index / FPS for index, _ in enumerate(frames))


def _write_settings(scratch: Path, feeds: dict[str, Feed]) -> Path:
    tables = [
        f'[[cameras]]\nname = "{name}"\nsource = "{feed.url}"\n'
        f"regions = {json.dumps([feed.reel.region] if feed.reel.region else [])}\n"
        for name, feed in feeds.items()
    ]
    (path := scratch / "settings.toml").write_text("".join(tables))
    return path


def _slowing(slowdown: float) -> dict[str, str]:
    hook = Path(__file__).with_name("slowing")
    return {"PYTHONPATH": str(hook), "SLOWDOWN": str(slowdown)} if slowdown > 1 else {}
