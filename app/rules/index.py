"""Finds the few rules, among thousands, that have something to say about an event."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

from platewatch.app.passes.filter import ANY_ONE, ANY_RUN
from platewatch.app.passes.records import Event, Facet
from platewatch.app.rules.actions import REVEAL
from platewatch.app.rules.decisions import Decision, Outcome
from platewatch.app.rules.rule import NO_CAR_PARK, NOT_ON_ITS_LISTS, ActiveRule, Standing, When
from platewatch.pipeline.alphabet import fold_twins

MAX_REFUSALS = 10
"""On one event. A site with a rule for each tenant would otherwise record them all."""
MAX_REFUSALS_OF_A_STRANGER = 3
_ANY = ""
_PLATE = "plate:"


@dataclass(frozen=True, slots=True)
class Job:
    """One rule's decision about one event."""

    active: ActiveRule
    event: Event
    decision: Decision

    @property
    def is_to_be_sent(self) -> bool:
        return self.decision.outcome in (Outcome.SENDING, Outcome.WAITING)

    def ended(self, outcome: Outcome, detail: str) -> "Job":
        return replace(self, decision=self.decision.ended(outcome, detail))


class RuleIndex:
    def __init__(self, rules: Iterable[ActiveRule]) -> None:
        self._by_tag: defaultdict[str, list[ActiveRule]] = defaultdict(list)
        self._gates_by_camera: defaultdict[str, list[ActiveRule]] = defaultdict(list)
        self._of_car_parks: list[When] = []
        for active in rules:
            when = active.rule.when
            if when.asks_for_standing:
                self._of_car_parks.append(when)
            cameras = Facet.CAMERA.tags(*when.cameras)
            narrowest = (
                None if active.also_types else _plate_tags(when) or when.list_tags or cameras
            )
            for tag in narrowest or [_ANY]:
                self._by_tag[tag].append(active)
            for tag in (cameras or [_ANY]) if active.rule.may_open_a_gate else ():
                self._gates_by_camera[tag].append(active)

    def jobs(
        self, event: Event, clock_problem: str | None, standing: Standing = NO_CAR_PARK
    ) -> list[Job]:
        """One for each rule that acts, and for some commands that are not sent, with the reason."""
        acting: list[ActiveRule] = []
        refusing: list[tuple[ActiveRule, str]] = []
        for active in self._candidates(event):
            if event.type in active.also_types:
                acting.append(active)
            elif len(refusing) >= MAX_REFUSALS and not active.rule.when.admits_event(event):
                continue  # finding the reason is what takes time
            elif active.rule.when.watches(event):
                obstacle = active.rule.obstacle(event, clock_problem)
                obstacle = obstacle or active.rule.when.car_park_obstacle(standing)
                if not obstacle:
                    acting.append(active)
                elif active.rule.is_command and event.pass_:
                    refusing.append((active, obstacle))
        if event.pass_ and not refusing and not any(a.rule.may_open_a_gate for a in acting):
            gates = islice(self.gates_at(event), MAX_REFUSALS_OF_A_STRANGER)
            refusing = [(a, a.rule.obstacle(event) or NOT_ON_ITS_LISTS) for a in gates]
        return [_job(active, event) for active in acting] + [
            _job(active, event).ended(Outcome.SKIPPED, why)
            for active, why in refusing[:MAX_REFUSALS]
        ]

    def asks_for_standing(self, event: Event) -> bool:
        return bool(event.pass_) and any(when.watches(event) for when in self._of_car_parks)

    def gates_at(self, event: Event) -> Iterator[ActiveRule]:
        """The rules that would send a command for this event, if its vehicle were right."""
        found = _under(self._gates_by_camera, event.tags)
        return (active for active in found if active.rule.when.watches(event))

    def _candidates(self, event: Event) -> Iterable[ActiveRule]:
        misses = event.pass_.misses if event.pass_ else ()
        missed = Facet.LIST.tags(*(name for miss in misses for name in (miss.list, miss.list_id)))
        plate = {_PLATE + fold_twins(event.pass_.plate.text)} if event.pass_ else set()
        return _under(self._by_tag, event.tags | missed | plate)


def _plate_tags(when: When) -> frozenset[str]:
    is_one_plate = len(when.patterns) == 1 and not {ANY_ONE, ANY_RUN} & set(when.patterns[0])
    return frozenset([_PLATE + when.patterns[0]] if is_one_plate else [])


def _under(index: dict[str, list[ActiveRule]], tags: frozenset[str]) -> Iterable[ActiveRule]:
    return dict.fromkeys(chain.from_iterable(index.get(tag, ()) for tag in (*sorted(tags), _ANY)))


def _job(active: ActiveRule, event: Event) -> Job:
    return Job(active, event, Decision.to_act(active, event))


def without_repeats(jobs: Sequence[Job], earlier: Iterable[Decision]) -> list[Job]:
    """Skip what falls in a rule's pause, and a command that another rule sends for the event."""
    fired: defaultdict[str, list[Decision]] = defaultdict(list)
    for decision in earlier:
        fired[decision.rule_id].append(decision)
    senders: dict[tuple[Event, str], str] = {}
    kept = []
    for job in jobs:
        rule, pause_s = job.active.rule, job.active.rule.when.pause_s
        if pause_s and job.is_to_be_sent:
            if any(decision.pauses(job.decision, pause_s) for decision in fired[job.active.id]):
                job = job.ended(Outcome.SKIPPED, f"within its pause of {pause_s:g} s")
            fired[job.active.id].append(job.decision)
        if job.is_to_be_sent and rule.may_open_a_gate and len(jobs) > 1:
            command = rule.do.model_dump_json(context=REVEAL).replace("{rule}", rule.name)
            if (sender := senders.setdefault((job.event, command), rule.name)) != rule.name:
                job = job.ended(Outcome.SKIPPED, f"the rule {sender} sent the same command")
                job = replace(job, decision=replace(job.decision, verb="repeated"))
        kept.append(job)
    return kept
