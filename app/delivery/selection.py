"""Which events a target gets."""

from platewatch.app.passes.filter import EventFilter
from platewatch.app.passes.records import GATE_MAX_AGE_S, Event
from platewatch.app.settings.delivery import TargetConfig


def is_wanted(event: Event, config: TargetConfig) -> bool:
    # A gate that was told `left` as well would open a second time, behind the car.
    types = config.types or (("seen",) if config.lists else ())
    fields = config.model_dump(include={"cameras", "zones", "lists"})
    return EventFilter.model_validate(fields | {"types": types}).admits_event(event)


def max_age_s(config: TargetConfig, *, is_gate: bool = False) -> float:
    default_s = GATE_MAX_AGE_S if is_gate or config.lists else 0
    return (default_s if config.max_age_s is None else config.max_age_s) or float("inf")


def allows(wanted: tuple[str, ...], present: list[str]) -> bool:
    return not wanted or not set(map(str.casefold, wanted)).isdisjoint(map(str.casefold, present))
