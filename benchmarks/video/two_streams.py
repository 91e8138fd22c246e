"""`python -m benchmarks.video.two_streams DATA`: 4 MP cameras with a small stream, over RTSP."""

import json
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory, gettempdir
from typing import Annotated

import cv2
import numpy as np
import psutil
import typer

from benchmarks.video.reels import FPS, SENSOR_NOISE
from benchmarks.video.shots import subjects
from platewatch.app.cameras.capture.connection import connect
from platewatch.app.settings.camera_url import CameraUrl
from platewatch.app.stills.images import read_image
from platewatch.models.training.traffic import Scene, drive_by
from platewatch.pipeline.geometry import Image
from tests.support.rtsp import RtspServer
from tests.support.server import ServeProcess, serve_process

SIZE = (2560, 1440)
GOP_S = 2
HEADWAY_S = 30
LEAD_S = 12
"""For a service to connect, and come to rest."""
ENCODERS = {
    "h264": "libx264 -preset superfast -x264-params nal-hrd=cbr:scenecut=0",
    "h265": "libx265 -preset ultrafast -x265-params "
    "strict-cbr=1:bframes=0:open-gop=0:scenecut=0:pools=none:log-level=none",
}
MAIN_RATES = {"h264": "6M", "h265": "4M"}
WORK = Path(gettempdir(), "platewatch-video-benchmark")


@dataclass(frozen=True, slots=True)
class Segment:
    """A few seconds of both streams, encoded once. Playlists repeat them."""

    name: str
    text: str | None
    duration_s: int
    draw: Callable[[float], Image]

    def file(self, codec: str, folder: Path) -> Path:
        path = folder / f"4mp-{self.name}-{codec}.mkv"
        if not path.exists():
            self._encode(codec, unfinished := path.with_suffix(".part.mkv"))
            unfinished.rename(path)
        return path

    def _encode(self, codec: str, path: Path) -> None:
        command = f"ffmpeg -v error -y -f rawvideo -pix_fmt yuv420p -s {SIZE[0]}x{SIZE[1]} -r {FPS}"
        command += f" -i - -map 0 -map 0 -c:v {ENCODERS[codec]} -threads 1 -bf 0 -g {GOP_S * FPS}"
        command += " -filter:v:1 scale=640:360:flags=area"
        for index, rate in enumerate([MAIN_RATES[codec], "512k"]):
            command += "".join(f" -{o}:v:{index} {rate}" for o in ("b", "maxrate", "bufsize"))
        rng = np.random.default_rng(0)
        noise = rng.normal(0, SENSOR_NOISE, (2 * SIZE[1], SIZE[0])).round().astype(np.int16)
        with subprocess.Popen([*command.split(), path], stdin=subprocess.PIPE) as encoder:
            for index in range(self.duration_s * FPS):
                frame = cv2.cvtColor(self.draw(index / FPS), cv2.COLOR_BGR2YUV_I420)
                grain = noise[rng.integers(SIZE[1]) :][: SIZE[1]]
                frame[: SIZE[1]] = cv2.add(frame[: SIZE[1]], grain, dtype=cv2.CV_8U)
                encoder.stdin.write(frame.data)
        if encoder.returncode:
            raise subprocess.CalledProcessError(encoder.returncode, command)


QUIET = Segment("quiet", None, GOP_S, Scene(size=SIZE).frame)


def vehicles(data: Path) -> list[Segment]:
    """Each enters midway between two key frames."""

    def approaching(name: str, text: str, duration_s: float) -> Segment:
        scene = Scene([drive_by(text, GOP_S / 2, duration_s=duration_s)], SIZE)
        return Segment(name, text, GOP_S * int(duration_s / GOP_S + 1.5), scene.frame)

    def crossing(time_s: float) -> Image:
        """A photograph of a car, whose plate is in view for 0.9 s."""
        frame = QUIET.draw(0)
        left = SIZE[0] - (time_s - GOP_S / 2) * SIZE[0] / 0.9
        matrix = np.array([[scale, 0, left], [0, scale, SIZE[1] / 2 - scale * subject.box.y]])
        return cv2.warpAffine(photo, matrix, SIZE, frame, borderMode=cv2.BORDER_TRANSPARENT)

    subject = subjects(data / "test" / "eu")[0]
    photo, scale = read_image(subject.photo), 200 / subject.box.width
    return [
        approaching("usual", "AB12CDE", 3.5),
        Segment("crossing", subject.text, 4, crossing),
        approaching("fast", "LK70XPT", 1.6),
        approaching("crawling", "GV19RSZ", 10),
    ]


def playlist(passing: Sequence[Segment], lead_s: int, duration_s: float) -> Iterator[Segment]:
    yield from [QUIET] * (lead_s // GOP_S)
    for vehicle in islice(cycle(passing), int(duration_s / HEADWAY_S) + 3):
        yield from [vehicle, *[QUIET] * ((HEADWAY_S - vehicle.duration_s) // GOP_S)]


def table(rtsp: RtspServer, name: str, *, small: bool = True, clips: bool = False) -> str:
    lines = {"name": name, "source": rtsp.url(name), "clips": clips}
    lines |= {"motion_source": rtsp.url(f"{name}-small")} if small else {}
    return "[[cameras]]\n" + "".join(f"{key} = {json.dumps(v)}\n" for key, v in lines.items())


def serve(stack: ExitStack, tables: Sequence[str]) -> ServeProcess:
    folder = Path(stack.enter_context(TemporaryDirectory()))
    (folder / "settings.toml").write_text("".join(tables))
    return stack.enter_context(serve_process(folder, "--config", folder / "settings.toml"))


def publish(
    rtsp: RtspServer, name: str, segments: Sequence[Segment], codec: str, work: Path
) -> list[tuple[float, Segment]]:
    """Returns the vehicles, each with the Unix time at which its segment starts."""
    lines = [f"file {s.file(codec, work).name}\nduration {s.duration_s}\n" for s in segments]
    (listing := work / f"{name}.ffconcat").write_text("".join(["ffconcat version 1.0\n", *lines]))
    small = f"-f rtsp -rtsp_transport tcp rtsp://127.0.0.1:{rtsp.port}/{name}-small"
    options = f"-map 0:1 -c copy {small} -map 0:0 -c copy".split()
    rtsp.publish(listing, name, loop=False, options=options)
    starts = time.time() + np.cumsum([0, *(segment.duration_s for segment in segments[:-1])])
    return [(at_s, each) for at_s, each in zip(starts.tolist(), segments, strict=True) if each.text]


def seen_until(service: ServeProcess, end_s: float) -> list[tuple[float, dict]]:
    found = []
    with service.subscribe("type=seen", max_queue=None) as websocket, suppress(TimeoutError):
        while True:
            event = json.loads(websocket.recv(max(0, end_s - time.time())))
            found.append((time.time(), event["plate"]))
    return found


def cpu_s(service: ServeProcess) -> float:
    return sum(psutil.Process(service.process.pid).cpu_times()[:2])


def cost(passing: list[Segment], first: Segment, codec: str, work: Path) -> None:
    """Three services watch one camera, while this thread only decodes its main stream."""
    with TemporaryDirectory() as name, RtspServer(Path(name)) as rtsp, ExitStack() as stack:
        kinds = {"one stream": {"small": False}, "two streams": {}, "with clips": {"clips": True}}
        services = [serve(stack, [table(rtsp, "gate", **options)]) for options in kinds.values()]
        # The `first` vehicle tells how far the streams are apart, and is not counted.
        warm_up = [*[QUIET] * (LEAD_S // GOP_S), first]
        segments = [*warm_up, *playlist(passing, 6, len(passing) * HEADWAY_S)]
        timed = publish(rtsp, "gate", segments, codec, work)[1:]
        capture = stack.enter_context(closing(connect(CameraUrl.parse(rtsp.url("gate")))))
        edges = [start_s - 1 for start_s, _ in timed[: len(passing) + 1]]
        threads = stack.enter_context(ThreadPoolExecutor(len(services)))
        listeners = [threads.submit(seen_until, service, edges[-1]) for service in services]
        marks, frames = [], []
        for frame, _ in enumerate(capture):
            if time.time() >= edges[len(marks)]:
                marks.append([time.thread_time(), *map(cpu_s, services)])
                frames.append(frame)
            if len(marks) == len(edges):
                break
        problems = [service.get("/healthz")["problems"] for service in services]
    spans = np.diff(marks, axis=0)
    spans[:, 0] *= HEADWAY_S * FPS / np.diff(frames)  # should this thread have fallen behind
    print(f"\n{codec}: decoding takes {spans[:, 0].mean() / HEADWAY_S:.1%} of a core")
    print(f"| Vehicle | {' | '.join(kinds)} | Later ms | Seen |")
    delays_ms = []
    for index, (decoding, *spent) in enumerate(spans):
        full, gated, _ = (
            [
                (at, plate["text"])
                for at, plate in each.result()
                if 0 < at - edges[index] < HEADWAY_S
            ]
            for each in listeners
        )
        delays_ms += [1000 * (a[0] - b[0]) for a, b in zip(gated, full, strict=False)][:1]
        texts = " / ".join(",".join(text for _, text in each) or "none" for each in (full, gated))
        ratios = " | ".join(f"{each / decoding:.3f}" for each in spent)
        later = f"{delays_ms[-1]:.0f}" if gated and full else "-"
        print(f"| {timed[index][1].name} | {ratios} | {later} | {texts} |")
    decoding, *spent = spans.sum(axis=0)
    ratios = " | ".join(f"{each / decoding:.3f}" for each in spent)
    print(f"| all | {ratios} | {median(delays_ms or [np.nan]):.0f} | problems: {problems} |")


def many(passing: list[Segment], codec: str, work: Path, cameras: int) -> None:
    """Two vehicles on each camera, spread evenly."""
    with TemporaryDirectory() as name, RtspServer(Path(name)) as rtsp, ExitStack() as stack:
        names = [f"camera{index}" for index in range(cameras)]
        service, feeds = serve(stack, [table(rtsp, name, clips=True) for name in names]), {}
        for index, name in enumerate(names):
            order = [*passing[index % len(passing) :], *passing[: index % len(passing)]]
            segments = playlist(order, LEAD_S + index * HEADWAY_S // cameras, 2 * HEADWAY_S)
            feeds[name] = publish(rtsp, name, list(segments), codec, work)
        start_s, start_cpu_s, memory_mb = time.time(), cpu_s(service), 0.0
        end_s = max(feed[1][0] + feed[1][1].duration_s for feed in feeds.values())
        listener = stack.enter_context(ThreadPoolExecutor(1)).submit(seen_until, service, end_s)
        while not listener.done():
            time.sleep(0.5)
            memory_mb = max(memory_mb, psutil.Process(service.process.pid).memory_info().rss / 1e6)
        cores = (cpu_s(service) - start_cpu_s) / (time.time() - start_s)
        problems = service.get("/healthz")["problems"]
    found = [
        [p["text"] for at, p in listener.result() if p["camera"] == name and 0 < at - s < HEADWAY_S]
        == [vehicle.text]
        for name, feed in feeds.items()
        for s, vehicle in feed
        if s <= end_s - vehicle.duration_s
    ]
    print(f"{cameras} cameras, {codec}, with clips: {sum(found)} of {len(found)} passes right once")
    print(f"{cores:.2f} cores, at most {memory_mb:.0f} MB, problems: {problems}")


def main(
    data: Annotated[Path, typer.Argument(help="The folder that holds test/.")],
    codec: Annotated[list[str] | None, typer.Option(help="h264 or h265.")] = None,
    cameras: Annotated[int | None, typer.Option(help="Run so many at once instead.")] = None,
    vehicle: Annotated[
        list[str] | None, typer.Option(help="Only these: usual, crossing, fast or crawling.")
    ] = None,
    work: Annotated[Path, typer.Option(help="Keeps the made clips.")] = WORK,
) -> None:
    work.mkdir(parents=True, exist_ok=True)
    passing = vehicles(data)
    for name in codec or ENCODERS:
        for segment in (QUIET, *passing):
            segment.file(name, work)
        if cameras:
            many(passing, name, work, cameras)
        else:
            chosen = [each for each in passing if not vehicle or each.name in vehicle]
            cost(chosen, passing[2], name, work)


if __name__ == "__main__":
    typer.run(main)
