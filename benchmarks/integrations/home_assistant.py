"""Has a real Home Assistant discover a camera, and run the documented gate automation."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any

import typer

from platewatch.app.cameras.messages import CameraState, CameraStatus
from platewatch.app.delivery.deliveries import Deliveries
from platewatch.app.lists.entries import Entry, ListKind
from platewatch.app.settings.root import Settings
from platewatch.app.storage.store import Store
from tests.app.delivery.mosquitto import PASSWORD, Mosquitto
from tests.support.docs import code_blocks
from tests.support.passes import left, record, seen
from tests.support.waiting import wait_until

CORE = Path(__file__).with_name("home_assistant_core.py")
PARK = SimpleNamespace(id="1", name="park", inside=2, capacity=2, free=0, is_full=True)
SENSOR = "sensor.gate_last_plate"


def main(
    python: Annotated[
        Path, typer.Argument(help="One with homeassistant, paho-mqtt, aiohasupervisor.")
    ],
) -> None:
    [automation] = code_blocks("integrations.md", "yaml")
    with tempfile.TemporaryDirectory() as folder, Mosquitto(Path(folder)) as broker:
        settings = Settings(data_dir=Path(folder, "data"), mqtt={"url": broker.url})
        command = [python, "-P", CORE, folder, str(broker.port), PASSWORD, automation]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with Store(settings) as store, subprocess.Popen(command, **pipes) as core:
            cameras = [CameraStatus("gate", CameraState.LIVE)]
            deliveries = Deliveries(settings, store, lambda: cameras, occupancy=lambda: [PARK])
            deliveries.start()
            _drive_up(store, broker, lambda: _ask(core))
            deliveries.stop()


def _ask(core: "subprocess.Popen[str]") -> dict[str, Any]:
    print(file=core.stdin, flush=True)
    return json.loads(core.stdout.readline())


def _drive_up(store: Store, broker: Mosquitto, states: Callable[[], dict[str, Any]]) -> None:
    def expect(story: str, last_plate: str, openings: int) -> None:
        wait_until(lambda: states().get(SENSOR) == last_plate, timeout_s=60)
        time.sleep(2)  # for any opening that should not come
        print(f"{story}: {states()}")
        assert states()["gate_openings"] == openings

    store.lists.create("residents", near_matches=False)
    store.lists.add("residents", Entry("AB12CDE"))
    expect("discovered", "unknown", 0)
    record(store, seen("XY99ZZZ"))
    expect("a stranger", "XY99ZZZ", 0)
    record(store, first := seen("AB12CDE"), left(first), seen("AB12CDE"))
    expect("a resident, twice", "AB12CDE", 2)
    broker.stop()
    expect("the broker is down", "unavailable", 2)
    record(store, seen("AB12CDE", time_s=time.time() - 60))
    broker.start()
    expect("it is back, with a stale event", "AB12CDE", 2)
    record(store, seen("AB12CDE"))
    expect("the resident again", "AB12CDE", 3)
    store.lists.create("blocked", kind=ListKind.BLOCK)
    store.lists.add("blocked", Entry("AB12CDE"))
    record(store, seen("AB12CDE"), last := seen("LAST1"))
    expect("the resident, blocked", "LAST1", 3)
    store.passes.delete(last.pass_.id)
    expect("the last pass is erased", "unknown", 3)
    assert (states()["sensor.park_inside"], states()["binary_sensor.park_full"]) == ("2", "on")


if __name__ == "__main__":
    typer.run(main)
