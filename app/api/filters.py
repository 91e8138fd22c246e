"""The query parameters that choose passes."""

import re
from datetime import UTC, datetime
from typing import Annotated

from fastapi import Depends, Query
from pydantic import AfterValidator, BeforeValidator

from app.storage.search.filter import PassFilter

MAX_TYPED_LENGTH = 200


def _restore_plus(value: object) -> object:
    """The plus of a time zone arrives as a space, unless the caller thought to encode it."""
    if not isinstance(value, str):
        return value
    return re.sub(r"(:[\d.]+) (\d\d:?\d\d)$", r"\1+\2", value[:MAX_TYPED_LENGTH]) or None


def _utc_unless_said(time: datetime | None) -> datetime | None:
    return time.replace(tzinfo=time.tzinfo or UTC) if time else None


Time = Annotated[datetime | None, BeforeValidator(_restore_plus), AfterValidator(_utc_unless_said)]


def typed_text(description: str, example: str) -> object:
    return Query(description=description, examples=[example], max_length=MAX_TYPED_LENGTH)


async def _pass_filter(
    text: Annotated[
        str | None, typed_text("As typed. `*` is any run of characters, `?` any one.", "A12*")
    ] = None,
    fuzzy: Annotated[
        bool, Query(description="The text may have one character wrong, missing or extra.")
    ] = False,
    camera: Annotated[str | None, typed_text("A camera's name.", "gate")] = None,
    since: Annotated[
        Time, Query(description="First seen at or after this. UTC, unless it has an offset.")
    ] = None,
    until: Annotated[Time, Query(description="First seen before this.")] = None,
    min_confidence: Annotated[float | None, Query(ge=0, le=1)] = None,
    list: Annotated[str | None, typed_text("A list that the pass matched.", "residents")] = None,
) -> PassFilter:
    return PassFilter(text, fuzzy, camera, since, until, min_confidence, list)


FilterDep = Annotated[PassFilter, Depends(_pass_filter)]
