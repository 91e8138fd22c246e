"""The delay from a camera's event to its receivers, and how fast a backlog drains.

All targets run at once, beside one that hangs. The delay includes storing the event.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from platewatch.app.cameras.messages import Jpegs
from platewatch.app.cli.console import print_table
from tests.app.delivery.mosquitto import Mosquitto, Subscriber
from tests.app.delivery.receiver import HANG, Receiver
from tests.support.passes import seen
from tests.support.server import RunningService, running_service
from tests.support.waiting import wait_until

EVENTS = 300
INTERVAL_S = 0.05
BACKLOG = 5000
PICTURES = Jpegs(bytes(4_000), bytes(80_000))
SECRET = "A" * 32
HOME_ASSISTANTS_TOPICS = [f"platewatch/+/{leaf}" for leaf in ("trigger", "last", "picture")]


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        Mosquitto(Path(folder)) as broker,
        Subscriber(broker, ["platewatch/+/events"]) as subscriber,
        Subscriber(broker, HOME_ASSISTANTS_TOPICS, qos=0) as home_assistant,
        Receiver() as plain,
        Receiver() as pictured,
        Receiver(answer=HANG) as stuck,
    ):
        webhooks = [
            {"url": plain.url, "secret": SECRET},
            {"url": pictured.url, "secret": SECRET, "pictures": True},
            {"url": stuck.url},
        ]
        with running_service(Path(folder), webhooks=webhooks, mqtt={"url": broker.url}) as server:
            sent_s = _send_at_a_pace(server)
            arrivals_s = {
                "webhook": [request.time_s for request in plain.accepted(EVENTS)],
                "webhook with pictures": [request.time_s for request in pictured.accepted(EVENTS)],
                "MQTT event": _times_s(subscriber, "events"),
                "Home Assistant trigger": _times_s(home_assistant, "trigger"),
            }
    rows = [[name, *_percentiles_ms(times_s, sent_s)] for name, times_s in arrivals_s.items()]
    print_table(["to", "median ms", "95th ms"], rows)
    print(f"A backlog of {BACKLOG} drains to a webhook at {_drain_rate():.0f} events a second.")


def _send_at_a_pace(server: RunningService) -> list[float]:
    sent_s = []
    for number in range(EVENTS):
        time.sleep(INTERVAL_S)
        sent_s.append(time.monotonic())
        server.service.recorder.submit(seen(f"CAR{number}", pictures=PICTURES))
    return sent_s


def _times_s(subscriber: Subscriber, leaf: str) -> list[float]:
    return [message.timestamp for message in subscriber.on(f"platewatch/gate/{leaf}", EVENTS)]


def _percentiles_ms(arrivals_s: list[float], sent_s: list[float]) -> list[str]:
    return [f"{1000 * s:.1f}" for s in np.percentile(np.subtract(arrivals_s, sent_s), [50, 95])]


def _drain_rate() -> float:
    with (
        tempfile.TemporaryDirectory() as folder,
        Receiver(answer=503) as receiver,
        running_service(Path(folder), webhooks=[{"url": receiver.url}]) as server,
    ):
        server.submit(*(seen(f"CAR{number}", time_s=time.time() - 60) for number in range(BACKLOG)))
        receiver.answer = 204
        wait_until(lambda: server.service.deliveries.health()[0].delivered == BACKLOG)
        first, *_, last = receiver.accepted()
    return BACKLOG / (last.time_s - first.time_s)


if __name__ == "__main__":
    main()
