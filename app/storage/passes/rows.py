"""Passes to rows, and back."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from platewatch.app.lists.entries import Match
from platewatch.app.passes.records import StoredPass
from platewatch.app.stills.shapes import CONFIDENCE_DIGITS
from platewatch.app.storage.database.base import AnyRow
from platewatch.app.storage.database.columns import from_microseconds, to_microseconds
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.plate import Candidate, Plate
from platewatch.pipeline.video.passes import Direction

CONFIDENCE_STEPS: int = 10**CONFIDENCE_DIGITS
"""Searches compare the confidence as it is shown."""

LIST_SEPARATOR = "\x1f"

Values = dict[str, Any]


def list_keys(names: Iterable[str]) -> str:
    """Each name between separators, so that a search for one finds no part of another."""
    return "".join(f"{LIST_SEPARATOR}{name.casefold()}{LIST_SEPARATOR}" for name in names)


def pass_values(pass_: StoredPass) -> Values:
    """The columns that follow from the pass itself."""
    plate = pass_.plate
    return {
        "id": pass_.id,
        "first_seen_us": to_microseconds(pass_.first_seen),
        "last_seen_us": to_microseconds(pass_.last_seen),
        "is_open": pass_.is_open,
        "camera": pass_.camera,
        "key": fold_twins(plate.text),
        "confidence_steps": round(round(plate.confidence, CONFIDENCE_DIGITS) * CONFIDENCE_STEPS),
        "list_keys": list_keys(match.list for match in pass_.lists),
        "is_corrected": pass_.correction is not None,
        "details": _details(pass_),
    }


def _details(pass_: StoredPass) -> Values:
    candidates = pass_.as_read.candidates
    return {
        "camera_id": pass_.camera_id,
        "corners": [[round(x, 2), round(y, 2)] for x, y in pass_.as_read.corners.tolist()],
        "candidates": [[c.text, round(float(c.confidence), 8), c.region] for c in candidates],
        "reads": pass_.reads,
        "direction": pass_.direction,
        "zones": pass_.zones,
        "lists": [[m.list, m.plate, m.label, m.exact] for m in pass_.lists],
        "correction": pass_.correction,
    }


def stored_pass(row: AnyRow) -> StoredPass:
    details = row.details
    candidates = tuple(Candidate(*candidate) for candidate in details["candidates"])
    return StoredPass(
        id=row.id,
        camera_id=details["camera_id"],
        camera=row.camera,
        as_read=Plate(np.array(details["corners"], np.float32), candidates),
        first_seen=from_microseconds(row.first_seen_us),
        last_seen=from_microseconds(row.last_seen_us),
        reads=details["reads"],
        direction=details["direction"] and Direction(details["direction"]),
        zones=tuple(details["zones"]),
        lists=tuple(Match(*match) for match in details["lists"]),
        correction=details["correction"],
        is_open=bool(row.is_open),
        has_pictures=row.picture_bytes > 0,
    )
