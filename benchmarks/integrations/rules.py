"""The delay from a camera's event to the relay, with one rule and with many.

It includes matching the plate and storing the event and the decision.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import typer

from benchmarks.integrations.delay import INTERVAL_S, PICTURES
from platewatch.app.cli.console import print_table
from platewatch.app.lists.entries import Entry
from platewatch.app.rules.rule import Rule
from platewatch.app.storage.store import Store
from tests.app.delivery.receiver import PASSWORD, USER, Receiver
from tests.support.passes import seen
from tests.support.server import RunningService, running_service

LISTS = 100

Conditions = Callable[[int], dict[str, object]]


def main(rules: int = 1000, entries: int = 100_000, events: int = 300) -> None:
    with tempfile.TemporaryDirectory() as folder, running_service(Path(folder)) as server:
        store = server.service.store
        list_ids = _fill_lists(store, entries)
        others: dict[str, Conditions | None] = {
            "no others": None,
            "others on other lists": lambda n: {"lists": [list_ids[1 + n % (LISTS - 1)]]},
            "others with wildcards": lambda n: {"text": f"Z{n}*", "pause_s": 60},
            "others on its list, closed": lambda n: {"lists": [list_ids[0]], "until": "2020-01-01"},
        }
        rows = []
        for name, conditions in others.items():
            with Receiver(answer=200, login="SHA-256") as relay:
                _add(store, "open", {"lists": [list_ids[0]], "pause_s": 0.001}, relay)
                for number in range(rules - 1 if conditions else 0):
                    _add(store, f"other {number}", conditions(number), relay)
                rows.append([name, *_measure(server, relay, events, entries // LISTS)])
            for active in store.rules.all():
                store.rules.delete(active.id)
    print_table(["beside the rule", "median ms", "95th ms", "median CPU ms", "95th CPU ms"], rows)


def _fill_lists(store: Store, entries: int) -> list[str]:
    ids = []
    for number in range(LISTS):
        ids.append(store.lists.create(name := f"list {number}").id)
        plates = (Entry(f"L{number}P{plate}") for plate in range(entries // LISTS))
        store.lists.put(name, plates, replace_all=True)
    return ids


def _add(store: Store, name: str, when: dict[str, object], relay: Receiver) -> None:
    url = f"{relay.url}?plate={{text}}"
    http = {"method": "GET", "url": url, "username": USER, "password": PASSWORD}
    store.rules.create(Rule.model_validate({"name": name, "when": when, "do": {"http": http}}))


def _measure(server: RunningService, relay: Receiver, events: int, plates: int) -> list[str]:
    """The CPU time is the whole process's until the relay acts, the relay's own included."""
    reached_at_cpu_s = []
    relay.answer = lambda _: reached_at_cpu_s.append(time.process_time()) or 200
    time.sleep(1)
    delays_s, cpu_s = [], []
    for number in range(events):
        message = seen(f"L0P{number % plates}", pictures=PICTURES)
        sent_s, sent_at_cpu_s = time.monotonic(), time.process_time()
        server.service.recorder.submit(message)
        time.sleep(INTERVAL_S)
        delays_s.append(relay.accepted(number + 1)[number].time_s - sent_s)
        cpu_s.append(reached_at_cpu_s[number] - sent_at_cpu_s)
    return [
        f"{1000 * figure_s:.1f}"
        for figure_s in np.percentile([delays_s, cpu_s], [50, 95], axis=1).T.flat
    ]


if __name__ == "__main__":
    typer.run(main)
