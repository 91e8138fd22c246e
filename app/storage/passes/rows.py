"""Passes and events to rows, and back. A new field with a default needs no change here."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from pydantic import ConfigDict, TypeAdapter

from platewatch.app.passes.filter import confidence_steps
from platewatch.app.passes.records import Event, StoredPass
from platewatch.app.storage.database.base import AnyRow, Values
from platewatch.app.storage.database.columns import to_microseconds
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.geometry import Corners

TAG_SEPARATOR = "\x1f"

# Only a collection takes a configuration that the dataclasses inside it follow.
_WITH_ARRAYS = ConfigDict(arbitrary_types_allowed=True)
_PASS = TypeAdapter(tuple[StoredPass], config=_WITH_ARRAYS)
_EVENT = TypeAdapter(tuple[Event], config=_WITH_ARRAYS)
_MEDIA_FLAGS = {"has_pictures", "has_clip"}


def joined_tags(tags: Iterable[str]) -> str:
    """Each between separators, so that a search for one finds no part of another."""
    return TAG_SEPARATOR.join(["", *sorted(tags), ""])


def pass_values(pass_: StoredPass) -> Values:
    """The columns that follow from the pass itself."""
    plate = pass_.plate
    return {
        "id": pass_.id,
        "first_seen_us": to_microseconds(pass_.first_seen),
        "last_seen_us": to_microseconds(pass_.last_seen),
        "is_open": pass_.is_open,
        "key": fold_twins(plate.text),
        "confidence_steps": confidence_steps(plate.confidence),
        "tags": joined_tags(pass_.tags),
        "details": _json(_PASS, pass_, _MEDIA_FLAGS),
    }


def stored_pass(row: AnyRow) -> StoredPass:
    return _PASS.validate_python([_pass_fields(row.details, row)])[0]


def event_details(event: Event) -> Values:
    return _json(_EVENT, event, {"seq": True, "pass_": _MEDIA_FLAGS})


def stored_event(row: AnyRow) -> Event:
    """The row has its pass's media sizes too."""
    details = row.details.get("pass_")
    fields = {"seq": row.seq, "pass_": details and _pass_fields(details, row)}
    return _EVENT.validate_python([row.details | fields])[0]


def _json(adapter: TypeAdapter[Any], value: object, left_out: Any) -> Values:
    options: dict[str, Any] = {"mode": "json", "exclude_defaults": True, "fallback": _rounded}
    details: Values = adapter.dump_python((value,), exclude={0: left_out}, **options)[0]
    return details


def _rounded(corners: Corners) -> Any:
    return corners.astype(float).round(2).tolist()


def _pass_fields(details: Values, row: AnyRow) -> Values:
    read = details["as_read"]
    return details | {
        "as_read": read | {"corners": np.array(read["corners"], np.float32)},
        "has_pictures": row.picture_bytes > 0,
        "has_clip": row.clip_bytes > 0,
    }
