"""Kills one of two Ray nodes under eight cameras, with PostgreSQL and two API processes.

python -m benchmarks.cluster [--engine classic] [--cameras 8]
"""

import argparse
import tempfile
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean

import psutil

from platewatch.models.training.traffic import Scene, drive_by, write_clip
from tests.support.postgres import PostgresServer
from tests.support.ray_nodes import RayNodes
from tests.support.rtsp import RtspServer, to_h264
from tests.support.server import receive, serve_process
from tests.support.waiting import wait_until

PLATES = ("AB12CDE", "LK70XPT", "GV19RSZ")
HEADWAY_S = 4
MEASURE_S = 12


class Subscriber:
    """Resumes on whichever API process it is given."""

    def __init__(self):
        self.events = []

    def listen(self, server, duration_s):
        end_s = time.monotonic() + duration_s
        after = self.events[-1]["seq"] if self.events else 0
        with server.subscribe(f"after={after}") as websocket, suppress(TimeoutError):
            while (remaining_s := end_s - time.monotonic()) > 0:
                self.events.append(receive(websocket, remaining_s))

    def ids(self, type_):
        return {event["plate"]["id"] for event in self.events if event["type"] == type_}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", default="neural")
    parser.add_argument("--cameras", type=int, default=8)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        nodes = stack.enter_context(RayNodes(workers=2, cpus=-(-options.cameras // 4)))
        first, second = start_service(stack, folder, nodes, options)
        subscriber = Subscriber()
        wait_until(lambda: count_live(first) == options.cameras, 180)
        report_costs(nodes, first, subscriber)
        report_node_death(nodes, (first, second), subscriber, options.cameras)
        report_events(first, subscriber)
        report_api_death(first, second, options.cameras)


def start_service(stack, folder, nodes, options):
    cars = [drive_by(text, start_s=index * HEADWAY_S) for index, text in enumerate(PLATES)]
    clip = write_clip(folder / "traffic.avi", Scene(cars), len(PLATES) * HEADWAY_S)
    clip = to_h264(clip, folder / "traffic.mp4", "-b:v", "2M", "-g", 50)
    url = stack.enter_context(RtspServer(folder)).publish(clip)
    database = stack.enter_context(PostgresServer(durable=True)).new_database()
    arguments = ["--ray", nodes.address, "--database", database, "--engine", options.engine]
    arguments += [f"camera{number}={url}" for number in range(options.cameras)]
    return [stack.enter_context(serve_process(folder, *arguments, env=nodes.env)) for _ in range(2)]


def count_live(server):
    return sum(camera["state"] == "live" for camera in server.get("/v1/cameras")["items"])


def report_costs(nodes, server, subscriber):
    everything = psutil.Process(nodes.process.pid).children(recursive=True)
    actors = [process for process in everything if "CameraActor" in " ".join(process.cmdline())]
    groups = {
        "camera actor": actors,
        "Ray itself": [process for process in everything if process not in actors],
        "API process": [psutil.Process(server.process.pid)],
    }
    subscriber.listen(server, HEADWAY_S)
    before = {name: cpu_s(group) for name, group in groups.items()}
    subscriber.listen(server, MEASURE_S)
    for name, group in groups.items():
        count = len(group) if group is actors else 1
        cores = (cpu_s(group) - before[name]) / MEASURE_S / count
        megabytes = sum(process.memory_full_info().pss for process in group) / count / 1e6
        print(f"{name}: {cores:.3f} of a core, {megabytes:.0f} MB")
    pictures = [event["plate"] for event in subscriber.events[:20]]
    sizes = [len(server.http.get(p["frame_image"]).content) for p in pictures]
    print(f"frame picture: {mean(sizes) / 1e3:.0f} kB")


def cpu_s(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def report_node_death(nodes, servers, subscriber, cameras):
    start_s = time.monotonic()
    nodes.kill_node()
    wait_until(lambda: count_live(servers[0]) < cameras)
    noticed_s = time.monotonic() - start_s
    fewest = cameras
    while (live := count_live(servers[0])) < cameras and time.monotonic() < start_s + 120:
        fewest = min(fewest, live)
        for server in servers:
            subscriber.listen(server, 0.25)
    back_s = time.monotonic() - start_s
    print(f"node killed: {cameras - fewest} cameras offline after {noticed_s:.1f} s")
    print(f"{live} of {cameras} live after {back_s:.1f} s")


def report_events(server, subscriber):
    begun = subscriber.ids("seen")
    subscriber.listen(server, 3 * HEADWAY_S)
    stored = {item["id"] for item in server.get("/v1/plates", limit=500)["items"]}
    seqs = [event["seq"] for event in subscriber.events]
    print(f"passes begun by then: {len(begun)}, lost: {len(subscriber.ids('seen') - stored)}")
    print(f"left open {3 * HEADWAY_S} s later: {len(begun - subscriber.ids('left'))}")
    print(f"events: {len(seqs)}, each once and in order: {seqs == list(range(1, len(seqs) + 1))}")


def report_api_death(dying, survivor, cameras):
    """The first process to start holds every camera."""
    start_s, start = time.monotonic(), datetime.now(UTC).isoformat()
    dying.process.kill()

    def cameras_with_new_passes():
        items = survivor.get("/v1/plates", since=start, limit=500)["items"]
        return {item["camera"] for item in items}

    wait_until(lambda: time.sleep(0.5) or len(cameras_with_new_passes()) == cameras, 120)
    back_s = time.monotonic() - start_s
    print(f"API process killed: a new pass from every camera after {back_s:.1f} s")


if __name__ == "__main__":
    main()
