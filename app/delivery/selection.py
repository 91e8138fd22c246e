"""Which events a target gets."""

from collections.abc import Iterable

from platewatch.app.passes.records import Event
from platewatch.app.settings.delivery import GATE_MAX_AGE_S, TargetConfig


def is_wanted(event: Event, config: TargetConfig) -> bool:
    # A gate that was told `left` as well would open a second time, behind the car.
    types = config.types or (("seen",) if config.lists else ())
    return (
        allows(types, [event.type])
        and allows(config.cameras, [event.pass_.camera])
        and allows(config.zones, event.pass_.zones)
        and allows(config.lists, (match.list for match in event.pass_.lists))
    )


def max_age_s(config: TargetConfig, *, is_gate: bool = False) -> float:
    default_s = GATE_MAX_AGE_S if is_gate or config.lists else 0
    return (default_s if config.max_age_s is None else config.max_age_s) or float("inf")


def allows(wanted: tuple[str, ...], present: Iterable[str]) -> bool:
    return not wanted or not set(map(str.casefold, wanted)).isdisjoint(map(str.casefold, present))
