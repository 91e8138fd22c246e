"""What a search asks for, and the same in SQL."""

import math
import re
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from sqlalchemy import ColumnElement, false, or_

from platewatch.app.storage.database.tables import passes
from platewatch.app.storage.errors import SearchError
from platewatch.app.storage.passes.rows import CONFIDENCE_STEPS, list_keys
from platewatch.pipeline.alphabet import fold_twins, normalise

ANY_RUN = "*"
ANY_ONE = "?"
MAX_PATTERN_LENGTH = 40

_TO_LIKE = str.maketrans({ANY_RUN: "%", ANY_ONE: "_"})


@dataclass(frozen=True)
class PassFilter:
    """A pass must meet all that is given. Empty text counts as not given."""

    text: str | None = None
    """As typed. `*` is any run of characters, and `?` any one."""
    fuzzy: bool = False
    """The text may have one character wrong, missing or extra."""
    camera: str | None = None
    since: datetime | None = None
    """First seen at or after this."""
    until: datetime | None = None
    """First seen before this."""
    min_confidence: float | None = None
    list: str | None = None

    def __post_init__(self) -> None:
        if len(self.pattern or "") > MAX_PATTERN_LENGTH:
            raise SearchError(f"the text is longer than {MAX_PATTERN_LENGTH} characters")

    @cached_property
    def pattern(self) -> str | None:
        if not self.text:
            return None
        return re.sub(r"\*+", ANY_RUN, fold_twins(normalise(self.text, keep=ANY_RUN + ANY_ONE)))

    @property
    def min_confidence_steps(self) -> int:
        steps = round((self.min_confidence or 0) * CONFIDENCE_STEPS, 6)
        return math.ceil(max(0, min(steps, CONFIDENCE_STEPS + 1)))

    def conditions(self) -> tuple[ColumnElement[bool], ...]:
        """All but the times."""
        conditions: list[ColumnElement[bool]] = []
        if self.pattern is not None:
            patterns = _one_edit_away(self.pattern) if self.fuzzy else {self.pattern}
            likes = [passes.c.key.like(p.translate(_TO_LIKE)) for p in sorted(patterns)]
            conditions.append(or_(false(), *likes))
        if self.camera:
            conditions.append(passes.c.camera == self.camera)
        if self.min_confidence_steps:
            conditions.append(passes.c.confidence_steps >= self.min_confidence_steps)
        if self.list:
            conditions.append(passes.c.list_keys.contains(list_keys([self.list]), autoescape=True))
        return tuple(conditions)


def _one_edit_away(pattern: str) -> set[str]:
    patterns = set()
    for cut in range(len(pattern) + 1):
        head, tail = pattern[:cut], pattern[cut:]
        patterns.add(head + ANY_ONE + tail)
        if tail:
            patterns |= {head + tail[1:], head + ANY_ONE + tail[1:]}
    return patterns
