"""Vehicles arrive at a gate whose relay misbehaves, while the service is killed again and again.

Run as a module, it is that service. Each line of its input is an arrival, or asks it to catch up.
"""

import json
import logging
import random
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID, uuid4

from platewatch.app.delivery import dispatcher
from platewatch.app.lists.entries import Entry, ListKind
from platewatch.app.rules.decisions import Outcome
from platewatch.app.rules.rule import Rule
from platewatch.app.service.service import open_service
from platewatch.app.settings.root import Settings
from platewatch.app.storage.store import Store
from tests.app.delivery import receiver
from tests.app.delivery.receiver import PASSWORD, USER, Receiver
from tests.support.passes import left, seen
from tests.support.waiting import free_port, wait_until

MAY_ENTER = "RES1DENT"
PLATES = [MAY_ENTER] * 7 + ["STRANGER", "BLOCKED", "EXPIRED"]
QUICK_ANSWERS = [200] * 6 + [
    303,
    422,
    500,
    receiver.BARE_OK,
    receiver.RESET,
    receiver.TRICKLED_BODY,
]
SLOW_ANSWERS = [receiver.SLOW, receiver.HANG, receiver.TRICKLED_HEAD]
INTERVAL_S = 0.04
OUTAGE_ARRIVALS = 8
ARRIVALS_BETWEEN_OUTAGES = 70


@dataclass(frozen=True)
class Findings:
    outcomes: Counter
    """Of the arrivals that may enter, by what their pass shows and whether the relay was called."""
    called_twice: int
    called_wrongly: int
    misses_not_shown: int
    successes_made_up: int

    @property
    def faults(self):
        return (
            self.called_twice + self.called_wrongly + self.misses_not_shown + self.successes_made_up
        )


class Service:
    def __init__(self, settings):
        self._command = [sys.executable, "-m", __name__, json.dumps(settings)]
        self._start()

    def arrive(self, id, text):
        print(id, text, file=self._process.stdin, flush=True)

    def kill_and_restart(self):
        self.kill()
        self._start()

    def wait_until_idle(self, patience_s=120):
        """With no patience, only until all is stored."""
        print(patience_s, file=self._process.stdin, flush=True)
        assert self._process.stdout.readline()

    def kill(self):
        self._process.kill()
        self._process.communicate()

    def _start(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen(self._command, cwd=Path(__file__).parents[3], **pipes)
        self.wait_until_idle(patience_s=0)


class Relay:
    """Behind Digest, and now and then out of reach."""

    def __init__(self, answers, rng):
        self.port = free_port()
        self._answer = lambda _: rng.choice(answers)
        self._lives, self._running = [], ExitStack()

    def switch_on(self):
        life = Receiver(answer=self._answer, login="SHA-256", port=self.port)
        self._lives.append(self._running.enter_context(life))

    def switch_off(self):
        self._running.close()

    def calls(self):
        return Counter(UUID(call.query["pass"]) for life in self._lives for call in life.requests)


def run(settings, arrivals, kills, answers, processes=1, seed=0):
    """`settings` name an empty store."""
    rng = random.Random(seed)
    relay = Relay(answers, random.Random(seed))
    _set_up(settings, relay.port)
    cars = {uuid4(): rng.choice(PLATES) for _ in range(arrivals)}
    deaths = set(rng.sample(range(arrivals), kills))
    with ExitStack() as stack:
        stack.callback(relay.switch_off)
        relay.switch_on()
        services = []
        for _ in range(processes):
            stack.callback((service := Service(settings)).kill)
            services.append(service)
        _drive(list(cars.items()), deaths, services, relay, rng)
        for service in services:
            service.wait_until_idle()
    with Store(Settings(**settings)) as store:
        return _judge(cars, relay.calls(), store)


def _set_up(settings, port):
    with Store(Settings(**settings)) as store:
        residents = store.lists.create("residents")
        store.lists.create("blocked", kind=ListKind.BLOCK)
        store.lists.add("blocked", Entry("BLOCKED"))
        expired = Entry("EXPIRED", valid_until=datetime(2020, 1, 1, tzinfo=UTC))
        for entry in (Entry(MAY_ENTER), Entry("BLOCKED"), expired):
            store.lists.add("residents", entry)
        url = f"http://127.0.0.1:{port}/open?pass={{id}}"
        http = {"method": "GET", "url": url, "username": USER, "password": PASSWORD}
        store.rules.create(Rule(name="open", when={"lists": [residents.id]}, do={"http": http}))


def _drive(cars, deaths, services, relay, rng):
    for number, car in enumerate(cars):
        service = rng.choice(services)
        if number % ARRIVALS_BETWEEN_OUTAGES == OUTAGE_ARRIVALS:
            relay.switch_off()
        elif number % ARRIVALS_BETWEEN_OUTAGES == 2 * OUTAGE_ARRIVALS:
            relay.switch_on()
        service.arrive(*car)
        if number in deaths:
            time.sleep(rng.uniform(0, INTERVAL_S))
            service.kill_and_restart()
            for unsure in cars[max(0, number - 30) : number + 1]:  # as a camera's machine would
                service.arrive(*unsure)
            service.wait_until_idle(patience_s=0)
        time.sleep(INTERVAL_S)


def _judge(cars, calls, store):
    shown = {id: [each.outcome for each in store.rules.decisions.of_pass(id)] for id in cars}
    entitled = [id for id, text in cars.items() if text == MAY_ENTER]
    misses = ([Outcome.FAILED], [Outcome.UNCONFIRMED])
    return Findings(
        outcomes=Counter((", ".join(shown[id]), calls[id]) for id in entitled),
        called_twice=sum(count > 1 for count in calls.values()),
        called_wrongly=len(calls.keys() - set(entitled)),
        misses_not_shown=sum(not calls[id] and shown[id] not in misses for id in entitled),
        successes_made_up=sum(not calls[id] and Outcome.DONE in shown[id] for id in cars),
    )


def _serve(settings):
    logging.disable(logging.WARNING)
    dispatcher.SAVE_INTERVAL_S = 0.5  # by which the run knows that it is over
    with open_service(Settings(**settings, workers=1)) as service:
        decisions = service.store.rules.decisions
        for words in map(str.split, sys.stdin):
            if len(words) == 2:
                message = seen(words[1])
                message = replace(message, pass_=replace(message.pass_, id=UUID(words[0])))
                service.recorder.submit(message)
                service.recorder.submit(left(message))
                continue
            assert service.recorder.flush(60)
            if patience_s := float(words[0]):
                newest = service.store.log.newest_seq()
                wait_until(lambda seq=newest: decisions.places(["rules"]).get("rules") == seq)
                wait_until(lambda: not decisions.count_open(), patience_s)
            print("ready", flush=True)


if __name__ == "__main__":
    _serve(json.loads(sys.argv[1]))
