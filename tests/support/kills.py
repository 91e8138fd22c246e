"""Kills `platewatch serve` at random moments, and checks all that it had announced."""

import json
import random
import shutil
import sqlite3
import threading
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from websockets.exceptions import ConnectionClosed

from platewatch.app.stills.images import decode_image
from platewatch.app.storage.database.sqlite import FILE_NAME
from platewatch.models.training.traffic import (
    LEFT_LANE_M,
    RIGHT_LANE_M,
    Scene,
    drive_by,
    write_clip,
)
from tests.support.server import ServeProcess, receive, serve_process
from tests.support.waiting import wait_until

CAMERAS = 4
CLIP_S = 8
HEADWAY_S = 0.6
LONGEST_LIFE_S = 1.5
"""After the first event of each run."""

Event = dict[str, Any]


@dataclass
class Outcome:
    announced: list[Event] = field(default_factory=list)
    other_writes: int = 0
    faults: list[str] = field(default_factory=list)

    @property
    def last_seq(self) -> int:
        return int(self.announced[-1]["seq"]) if self.announced else 0


def run(folder: Path, kills: int, cameras: int = CAMERAS, *options: str) -> Outcome:
    rng, outcome = random.Random(0), Outcome()
    clips = [_clip(folder / f"{number}.mp4", rng) for number in range(min(kills, 3) * cameras)]
    for _ in range(kills):
        sources = [f"gate-{n}={clip}" for n, clip in enumerate(rng.sample(clips, cameras))]
        with serve_process(folder, *sources, *options) as server:
            _listen_until_killed(server, outcome, rng.uniform(0, LONGEST_LIFE_S))
        outcome.faults += _damage(folder)
    with serve_process(folder, *options) as server:
        outcome.faults += _losses(server, outcome)
    return outcome


def _any_text(rng: random.Random) -> str:
    return "".join(map(rng.choice, ["ABKMRS"] * 2 + ["23456789"] * 2 + ["CEHPTX"] * 3))


def _clip(path: Path, rng: random.Random) -> Path:
    """Heavy traffic in both lanes, already under way at the first frame."""
    vehicles = [
        drive_by(_any_text(rng), n * HEADWAY_S - 1, lane_m=lane_m, duration_s=2)
        for n, lane_m in enumerate([LEFT_LANE_M, RIGHT_LANE_M] * int(CLIP_S / HEADWAY_S / 2))
    ]
    return write_clip(path, Scene(vehicles), CLIP_S, fps=15)


def _listen_until_killed(server: ServeProcess, outcome: Outcome, life_s: float) -> None:
    writer = threading.Thread(target=_keep_writing, args=[server, outcome])
    killer = threading.Timer(life_s, server.process.kill)
    with server.subscribe(f"after={outcome.last_seq}") as websocket:
        while not outcome.announced or killer.ident is None:
            outcome.announced.append(event := receive(websocket))
            if event["type"] == "seen" and not event.get("replayed"):
                writer.start()
                killer.start()
        with suppress(ConnectionClosed):
            while True:
                outcome.announced.append(receive(websocket))
    writer.join()
    server.process.wait()


def _keep_writing(server: ServeProcess, outcome: Outcome) -> None:
    """Corrects passes and undoes it, so that a kill often finds a transaction under way."""
    with suppress(httpx.TransportError):
        while True:
            pass_ = outcome.announced[-1]["plate"]
            for text in ("CHANGED", pass_["text"]):
                url = f"/v1/plates/{pass_['id']}"
                server.http.patch(url, json={"text": text}).raise_for_status()
                outcome.other_writes += 1


def _damage(folder: Path) -> list[str]:
    """Checks a copy, so that it is the service which meets the files as the kill left them."""
    with TemporaryDirectory(dir=folder) as scratch:
        copy = shutil.copytree(folder / "data", Path(scratch, "data"))
        with closing(sqlite3.connect(copy / FILE_NAME)) as database:
            faults = database.execute("PRAGMA integrity_check").fetchall()
            faults += database.execute("PRAGMA foreign_key_check").fetchall()
    return [f"damage: {fault}" for fault in faults if fault != ("ok",)]


def _losses(server: ServeProcess, outcome: Outcome) -> list[str]:
    def is_ended() -> bool:
        return not any(p["in_view"] for p in server.get("/v1/plates", limit=1000)["items"])

    wait_until(is_ended)
    with server.subscribe(
        "after=0&type=seen&type=left&type=corrected&type=problem&type=recovered"
    ) as websocket:
        everything = [receive(websocket) for _ in range(server.get("/v1/plates")["seq"])]
    log = [event for event in everything if event["type"] in ("seen", "left")]
    faults = [
        f"event {event['seq']} was lost or changed"
        for place, event in enumerate(outcome.announced)
        if [_essence(event)] != list(map(_essence, log[place : place + 1]))
    ]
    types = defaultdict(list)
    for event in log:
        types[event["plate"]["id"]].append(event["type"])
    for id, told in types.items():
        pass_ = server.get(f"/v1/plates/{id}")
        for url in (pass_["plate_image"], pass_["frame_image"]):
            decode_image(server.http.get(url).raise_for_status().content, url)
        if told != ["seen", "left"]:
            faults.append(f"pass {id} had the events {told}")
    return faults


def _essence(event: Event) -> str:
    return json.dumps([event["seq"], event["type"], event["plate"]])
