"""Years of made-up traffic, written in bulk: no pictures and no events."""

import random
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import accumulate, islice
from string import ascii_uppercase, digits
from uuid import UUID

from sqlalchemy import insert

from platewatch.app.lists.entries import Match
from platewatch.app.passes.records import StoredPass
from platewatch.app.settings.storage import StorageSettings
from platewatch.app.storage.database.base import Scope
from platewatch.app.storage.database.connect import open_database
from platewatch.app.storage.database.tables import Counter, passes
from platewatch.app.storage.passes.rows import pass_values
from platewatch.app.storage.search import index
from platewatch.pipeline.geometry import Box
from platewatch.pipeline.plate import Candidate, Plate

SECONDS_APART = 12
FORMS = ("AA99AAA", "AA99AAA", "A999AA99", "A999AA999", "9AAA999", "AAA9999", "AA9999")
CAMERAS = tuple(f"gate-{number}" for number in range(1, 51))
RETIRED_CAMERA = "old-gate"
"""Seen only in the oldest thousandth of the history."""
LIST_SHARES = {"residents": 0.2, "staff": 0.02, "blocked": 0.0001}

_CORNERS = Box(310, 402, 128, 28).corners
_CAMERA_WEIGHTS = list(accumulate(1 / rank for rank in range(1, len(CAMERAS) + 1)))


def fill(settings: StorageSettings, count: int) -> None:
    """Adds passes that end now. No service may be running on the store."""
    database = open_database(settings)
    made = _passes(count)
    while batch := list(islice(made, index.BLOCK_PASSES)):
        with database.write(Scope.PASSES) as connection:
            if connection.dialect.name == "sqlite":
                connection.exec_driver_sql("PRAGMA cache_size = -1000000")
            numbered = zip(Counter.PASSES.take(connection, len(batch)), batch, strict=True)
            rows = [_row(number, pass_) for number, pass_ in numbered]
            connection.execute(insert(passes), rows)
            while index.is_behind(connection):
                index.add_span(connection)
    database.close()


def _row(number: int, pass_: StoredPass) -> dict[str, object]:
    row = pass_values(pass_) | {"number": number, "picture_bytes": 0, "clip_bytes": 0}
    return row | {"age_from_us": row["last_seen_us"]}


def random_text(rng: random.Random) -> str:
    form = rng.choice(FORMS)
    return "".join(rng.choice(digits if slot == "9" else ascii_uppercase) for slot in form)


def _passes(count: int) -> Iterator[StoredPass]:
    """Half are regulars, a few of them very frequent. The others come once."""
    rng = random.Random(1)
    regulars = [_vehicle(rng) for _ in range(count // 25 + 1)]
    start_s = time.time() - count * SECONDS_APART
    for number in range(count):
        regular = regulars[int(rng.random() ** 3 * len(regulars))]
        text, lists = regular if rng.random() < 0.5 else _vehicle(rng)
        (camera,) = rng.choices(CAMERAS, cum_weights=_CAMERA_WEIGHTS)
        if number < count / 1000 and number % 10 == 0:
            camera = RETIRED_CAMERA
        # Passes are not stored quite in the order in which they began.
        seen = datetime.fromtimestamp(start_s + number * SECONDS_APART - rng.uniform(0, 60), UTC)
        plate = Plate(_CORNERS, (Candidate(text, 0.9995 - 0.5 * rng.random() ** 8, "gb"),))
        id = UUID(int=rng.getrandbits(128), version=4)
        yield StoredPass(id, camera, camera, plate, seen, seen, reads=12, lists_as_read=lists)


def _vehicle(rng: random.Random) -> tuple[str, tuple[Match, ...]]:
    text = random_text(rng)
    names = [name for name, share in LIST_SHARES.items() if rng.random() < share]
    return text, tuple(Match(name, text, "", exact=True) for name in names)
