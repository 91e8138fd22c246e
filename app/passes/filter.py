"""The one filter, by which searches, subscribers, targets and rules choose passes and events."""

import fnmatch
import math
import re
from datetime import UTC, datetime
from functools import cached_property
from typing import Annotated, Self, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, model_validator

from platewatch.app.passes.records import Event, EventKind, Facet, Review, StoredPass, words_of
from platewatch.app.settings.section import AnyCase
from platewatch.app.stills.shapes import CONFIDENCE_DIGITS
from platewatch.pipeline.alphabet import fold_twins, normalise
from platewatch.pipeline.vehicle import Color, VehicleType, VehicleView
from platewatch.pipeline.video.passes import Direction

ANY_RUN = "*"
ANY_ONE = "?"
MAX_PATTERN_LENGTH = 40
MAX_TYPED_LENGTH = 200
MAX_CHOICES = 200
CONFIDENCE_STEPS: int = 10**CONFIDENCE_DIGITS
"""Filters compare the confidence as it is shown."""

NAMED_FACETS = {
    "cameras": Facet.CAMERA,
    "zones": Facet.ZONE,
    "lists": Facet.LIST,
    "sites": Facet.SITE,
}
"""The fields that take names or ids."""
_FACETS = NAMED_FACETS | {
    "directions": Facet.DIRECTION,
    "colors": Facet.COLOR,
    "vehicle_types": Facet.VEHICLE_TYPE,
    "views": Facet.VIEW,
    "reviews": Facet.REVIEW,
}

Choice = TypeVar("Choice")


def confidence_steps(confidence: float) -> int:
    return round(round(confidence, CONFIDENCE_DIGITS) * CONFIDENCE_STEPS)


def singular(field: str) -> str:
    """A query repeats `camera` where a filter has `cameras`."""
    return field.removesuffix("s")


def _given(values: object) -> object:
    several = values if isinstance(values, list | tuple | set | frozenset) else [values]
    return [value for value in several if value not in ("", None)]


def _restore_plus(value: object) -> object:
    """In a query, the plus of a time zone arrives as a space unless it was encoded."""
    if not isinstance(value, str):
        return value
    return re.sub(r"(:[\d.]+) (\d\d:?\d\d)$", r"\1+\2", value[:MAX_TYPED_LENGTH]) or None


def _utc_unless_said(time: datetime | None) -> datetime | None:
    return time.replace(tzinfo=time.tzinfo or UTC) if time else None


Typed = Annotated[str, Field(max_length=MAX_TYPED_LENGTH)]
AnyOf = Annotated[tuple[Choice, ...], Field(max_length=MAX_CHOICES), BeforeValidator(_given)]
Time = Annotated[datetime | None, BeforeValidator(_restore_plus), AfterValidator(_utc_unless_said)]


class PassFilter(BaseModel, frozen=True, extra="forbid"):
    """A pass must meet every field that is given, and any one of a field's values."""

    text: Typed | None = Field(
        default=None, description="As typed. `*` is any run of characters, `?` any one."
    )
    fuzzy: bool = Field(
        default=False, description="The text may have one character wrong, missing or extra."
    )
    since: Time = Field(
        default=None, description="First seen at or after this. UTC, unless it has an offset."
    )
    until: Time = Field(default=None, description="First seen before this.")
    min_confidence: float | None = Field(default=None, ge=0, le=1)
    cameras: AnyOf[Typed] = Field(default=(), description="A camera's name or id.")
    zones: AnyOf[Typed] = Field(default=(), description="A zone that the vehicle entered.")
    lists: AnyOf[Typed] = Field(default=(), description="A list that the pass matched.")
    label: Typed | None = Field(default=None, description="Words of a matched entry's label.")
    directions: AnyOf[AnyCase[Direction]] = ()
    colors: AnyOf[AnyCase[Color]] = ()
    vehicle_types: AnyOf[AnyCase[VehicleType]] = ()
    views: AnyOf[AnyCase[VehicleView]] = ()
    reviews: AnyOf[AnyCase[Review]] = ()

    @model_validator(mode="after")
    def _check_pattern(self) -> Self:
        if len(self.pattern or "") > MAX_PATTERN_LENGTH:
            raise ValueError(f"the text is longer than {MAX_PATTERN_LENGTH} characters")
        return self

    def changed(self, **fields: object) -> Self:
        """`model_copy` would take along what this one has cached."""
        kept = {name: getattr(self, name) for name in type(self).model_fields}
        return self.model_construct(self.model_fields_set, **kept | fields)

    @cached_property
    def pattern(self) -> str | None:
        if not self.text:
            return None
        return re.sub(r"\*+", ANY_RUN, fold_twins(normalise(self.text, keep=ANY_RUN + ANY_ONE)))

    @cached_property
    def patterns(self) -> list[str]:
        """If there are any, the text must fit one."""
        if self.pattern is None:
            return []
        return sorted(_one_edit_away(self.pattern)) if self.fuzzy else [self.pattern]

    @cached_property
    def min_confidence_steps(self) -> int:
        return math.ceil(round((self.min_confidence or 0) * CONFIDENCE_STEPS, 6))

    @cached_property
    def wanted_tags(self) -> list[frozenset[str]]:
        """There must be a tag from each of these."""
        chosen = [facet.tags(*getattr(self, name, ())) for name, facet in _FACETS.items()]
        words = (words_of(self.label) or [self.label]) if self.label else []
        return [tags for tags in chosen if tags] + [Facet.LABEL.tags(word) for word in words]

    def admits(self, pass_: StoredPass) -> bool:
        return self._admits_tags(pass_.tags) and self._admits_read(pass_)

    def _admits_tags(self, tags: frozenset[str]) -> bool:
        return not any(map(tags.isdisjoint, self.wanted_tags))

    def _admits_read(self, pass_: StoredPass) -> bool:
        plate, time = pass_.plate, pass_.first_seen
        return (
            (not self.patterns or bool(self._text_test.match(fold_twins(plate.text))))
            and confidence_steps(plate.confidence) >= self.min_confidence_steps
            and (self.since is None or time >= self.since)
            and (self.until is None or time < self.until)
        )

    @cached_property
    def _text_test(self) -> re.Pattern[str]:
        return re.compile("|".join(map(fnmatch.translate, self.patterns)))


class EventFilter(PassFilter, frozen=True):
    """An event with no pass meets no condition on a read, and others by what it concerns."""

    types: AnyOf[AnyCase[EventKind]] = Field(
        default=(), description="The kinds of event. By default, `seen` and `left`."
    )
    sites: AnyOf[Typed] = Field(default=(), description="A car park's name or id.")

    def admits_event(self, event: Event) -> bool:
        if event.type not in (self.types or (EventKind.SEEN, EventKind.LEFT)):
            return False
        if not self._admits_tags(event.tags):
            return False
        if event.pass_:
            return self._admits_read(event.pass_)
        return not (self.text or self.min_confidence or self.since or self.until)


def _one_edit_away(pattern: str) -> set[str]:
    patterns = set()
    for cut in range(len(pattern) + 1):
        head, tail = pattern[:cut], pattern[cut:]
        patterns.add(head + ANY_ONE + tail)
        if tail:
            patterns |= {head + tail[1:], head + ANY_ONE + tail[1:]}
    return patterns
