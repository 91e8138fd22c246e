"""A rule, and the conditions under which it acts."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import cached_property
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    StringConstraints,
    ValidationError,
    WrapSerializer,
    model_validator,
)

from platewatch.app.lists.entries import ListKind, Match
from platewatch.app.lists.hours import WeeklyHours, named_zone
from platewatch.app.passes.filter import NAMED_FACETS, AnyOf, EventFilter, PassFilter, Typed
from platewatch.app.passes.records import GATE_MAX_AGE_S, Event, EventKind, Facet
from platewatch.app.rules.actions import Action
from platewatch.app.settings.delivery import check_names_some
from platewatch.app.settings.section import AnyCase

MAX_PAUSE_S = 7 * 86_400
MAX_COMMAND_AGE_S = 600
NOT_ON_ITS_LISTS = "not on its lists"
WITHOUT_A_PASS = {EventKind.DELETED, EventKind.PROBLEM, EventKind.RECOVERED, EventKind.FULL}

_UNMET = {
    "zones": "outside its zones",
    "directions": "not going its way",
    "min_confidence": "the read is not sure enough",
    "vehicle_types": "not its type of vehicle",
    "colors": "not its colour",
    "views": "not seen from its side",
    "label": "the entry has another label",
    "since": "before its first day",
    "until": "after its last day",
}


class Mode(StrEnum):
    """A command is sent at most once and never late, a log entry at least once and in order."""

    COMMAND = "command"
    LOG = "log"


@dataclass(frozen=True, slots=True)
class Standing:
    """How the car parks that a pass enters stood just before it."""

    full: str | None = None
    """The name of one that was full."""
    inside: str | None = None
    """The name of one that already had this plate."""
    is_known: bool = True


NO_CAR_PARK = Standing()


class When(EventFilter, frozen=True):
    """An event must meet every field that is given, and any one of a field's values."""

    types: AnyOf[AnyCase[EventKind]] = Field(default=(EventKind.SEEN,), min_length=1)
    unlisted: bool = Field(default=False, description="The plate is on no list.")
    even_if_blocked: bool = Field(
        default=False,
        description="Send a command for a plate on a block list that it doesn't name.",
    )
    unless_full: bool = Field(
        default=False, description="Not while a car park that this camera lets into is full."
    )
    unless_inside: bool = Field(
        default=False, description="Not for a plate that is already inside that car park."
    )
    hours: AnyOf[Typed] = Field(default=(), examples=[["Mon-Fri 08:00-18:00"]])
    time_zone: Typed | None = Field(
        default=None, description="Of `hours` and `{time}`. Unset, the service's own."
    )
    pause_s: float = Field(
        default=0, ge=0, le=MAX_PAUSE_S, description="Before the same plate fires it again."
    )

    @model_validator(mode="before")
    @classmethod
    def _check_nothing_is_left_blank(cls, given: Any) -> Any:
        for field in NAMED_FACETS if isinstance(given, dict) else ():
            if field in given:
                names = given[field]
                check_names_some(field, names if isinstance(names, list | tuple) else [names])
        return given

    @model_validator(mode="after")
    def _check_can_be_met(self) -> Self:
        named_zone(self.time_zone if self.time_zone or self.weekly_hours else "UTC")
        if self.unlisted and (self.lists or self.label):
            raise ValueError("a plate can't be both unlisted and on a list")
        of_a_pass = {*PassFilter.model_fields, "unlisted", "unless_full", "unless_inside"} - {
            "cameras"
        }
        if set(self.types) <= WITHOUT_A_PASS:
            for field in filter(lambda field: getattr(self, field), sorted(of_a_pass)):
                raise ValueError(f"a {self.types[0]} event has no vehicle, so leave out {field}")
        return self

    @cached_property
    def weekly_hours(self) -> WeeklyHours | None:
        return WeeklyHours.parse(self.hours, self.time_zone) if self.hours else None

    @cached_property
    def list_tags(self) -> frozenset[str]:
        return Facet.LIST.tags(*self.lists)

    def watches(self, event: Event) -> bool:
        """Whether the event is of its kind, at its cameras and of its plates, but for lists."""
        is_unlisted = event.pass_ is not None and not event.pass_.lists
        return (is_unlisted or not self.unlisted) and self._scope.admits_event(event)

    def obstacle(self, event: Event) -> str | None:
        """Why an event that it watches does not meet it."""
        if self.lists and self.list_tags.isdisjoint(event.tags):
            misses = event.pass_.misses if event.pass_ else ()
            ours = (miss for miss in misses if self.names(miss.list, miss.list_id))
            return next((miss.reason.words for miss in ours), NOT_ON_ITS_LISTS)
        if not self.admits_event(event):
            unmet = (words for part, words in self._parts if not part.admits_event(event))
            return next(unmet, "it does not meet the rule")
        if self.weekly_hours and not self.weekly_hours.includes(moment_of(event)):
            return "outside its hours"
        return None

    @property
    def asks_for_standing(self) -> bool:
        return self.unless_full or self.unless_inside

    def car_park_obstacle(self, standing: Standing) -> str | None:
        if self.asks_for_standing and not standing.is_known:
            return "the car park's count can't be read"
        if self.unless_full and standing.full:
            return f"{standing.full} is full"
        if self.unless_inside and standing.inside:
            return f"already inside {standing.inside}"
        return None

    def names(self, *list_references: str) -> bool:
        return not self.list_tags.isdisjoint(Facet.LIST.tags(*list_references))

    def block(self, event: Event) -> Match | None:
        """The block list that keeps a gate shut, unless blocked plates are what it asks for."""
        blocks = blocks_of(event)
        is_asked_for = self.even_if_blocked or any(self.names(m.list, m.list_id) for m in blocks)
        return blocks[0] if blocks and not is_asked_for else None

    @cached_property
    def _scope(self) -> EventFilter:
        return self._only("cameras", "sites", "text", "fuzzy")

    @cached_property
    def _parts(self) -> list[tuple[EventFilter, str]]:
        return [(self._only(name), words) for name, words in _UNMET.items() if getattr(self, name)]

    def _only(self, *fields: str) -> EventFilter:
        return EventFilter().changed(**{name: getattr(self, name) for name in ("types", *fields)})


CompactWhen = Annotated[
    When, WrapSerializer(lambda when, dump: {k: v for k, v in dump(when).items() if v})
]
"""It is written without the conditions that are not set."""


def blocks_of(event: Event) -> list[Match]:
    return [m for m in (event.pass_.lists if event.pass_ else ()) if m.kind == ListKind.BLOCK]


def moment_of(event: Event) -> datetime:
    if event.pass_ and event.type in (EventKind.SEEN, EventKind.LEFT):
        return event.pass_.last_seen
    return datetime.fromtimestamp(event.happened.unix_s, UTC)


def first_fault(error: ValidationError) -> str:
    fault = error.errors()[0]
    fields = (part for part in fault["loc"] if isinstance(part, str))
    return ": ".join((*fields, fault["msg"].removeprefix("Value error, ")))


def _check_name(name: str) -> str:
    if not name.isprintable() or "/" in name or not name.strip("."):
        raise ValueError("a name is one line, with no slash")
    if name.lower().startswith(("webhook:", "mqtt:")):
        raise ValueError("names that start so are those of the settings file")
    return name


RuleName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=100),
    AfterValidator(_check_name),
]
MaxAge = Annotated[float, Field(gt=0, le=10**8)]


class Rule(BaseModel, frozen=True, extra="forbid", hide_input_in_errors=True):
    name: RuleName = Field(examples=["Open the gate"])
    when: CompactWhen = Field(examples=[{"lists": ["residents"]}])
    do: Action
    enabled: bool = True
    mode: AnyCase[Mode] | None = Field(
        default=None, description="Unset, a notification is a log entry, and others are commands."
    )
    max_age_s: MaxAge | None = Field(
        default=None, description="Older events are not sent. Unset, 30 for a command."
    )

    @model_validator(mode="after")
    def _check_is_never_late(self) -> Self:
        if self.is_command and self.limit_s > MAX_COMMAND_AGE_S:
            raise ValueError(f"a command waits {MAX_COMMAND_AGE_S} s at most: lower max_age_s")
        return self

    @property
    def is_command(self) -> bool:
        return self.mode == Mode.COMMAND if self.mode else not self.do.notify

    @property
    def may_open_a_gate(self) -> bool:
        return self.is_command and not self.do.notify

    @property
    def limit_s(self) -> float:
        return self.max_age_s or (GATE_MAX_AGE_S if self.is_command else math.inf)

    def obstacle(self, event: Event, clock_problem: str | None = None) -> str | None:
        """Why it does not act on an event that it watches."""
        when = self.when
        if not self.may_open_a_gate:
            return when.obstacle(event)
        if block := when.block(event):
            return f"on the block list {block.list}"
        if clock_problem and (when.hours or when.since or when.until):
            return f"it has dates or hours, and {clock_problem}"
        return when.obstacle(event)


@dataclass(frozen=True, slots=True, eq=False)
class ActiveRule:
    """A rule as it is in force: one of the store's, or a target of the settings file."""

    id: str
    rule: Rule
    since_seq: int = 0
    """It acts on the events after this."""
    is_from_settings: bool = False
    also_types: frozenset[EventKind] = frozenset()
    """Events of these kinds reach it, whatever its conditions."""

    @property
    def reader(self) -> str:
        """The name of its place in the log, and of the lease of the process that sends for it."""
        return self.id if self.is_from_settings else "rules"

    @property
    def target_name(self) -> str:
        """As health and metrics know it."""
        return self.id if self.is_from_settings else f"rule:{self.rule.name}"
