"""How much room the store takes, and how long the disk will last."""

import math
import time
from dataclasses import dataclass

from sqlalchemy import func, select

from platewatch.app.settings.storage import Retention
from platewatch.app.storage.database.base import Database
from platewatch.app.storage.database.tables import Counter, passes

DAY_US = 86_400_000_000
SAMPLE_DAYS = 7
SAMPLE_PASSES = 50_000
RECORD_BYTES = 3000
"""A pass with its two events and its places in the indexes."""


@dataclass(frozen=True, slots=True)
class DiskUse:
    used_bytes: int
    picture_bytes: int
    clip_bytes: int
    bytes_a_day: int
    """What the last week's traffic adds, before retention deletes any."""
    spare_bytes: int | None
    """Until pictures stop. PostgreSQL does not tell."""
    days_left: float | None
    """Null if that is not known, or if retention keeps the store within the disk."""


def disk_use(database: Database, retention: Retention) -> DiskUse:
    usage, now_us = database.usage(), time.time_ns() // 1000
    first_seen = passes.c.first_seen_us
    lately = first_seen.between(now_us - SAMPLE_DAYS * DAY_US, now_us)
    newest = select(*passes.c["first_seen_us", "picture_bytes", "clip_bytes"]).where(lately)
    sample = newest.order_by(first_seen.desc()).limit(SAMPLE_PASSES).subquery()
    totals = select(func.min(sample.c[0]), func.count(), *map(func.sum, list(sample.c)[1:]))
    with database.read() as connection:
        oldest_us, count, *media = connection.execute(totals).one()
        held = Counter.PICTURE_BYTES.read(connection), Counter.CLIP_BYTES.read(connection)
    days = max(1, (now_us - (oldest_us or now_us)) / DAY_US)
    records, pictures, clips = (int(total or 0) / days for total in (count * RECORD_BYTES, *media))
    media_days = min(retention.keep_days or math.inf, retention.keep_pictures_days or math.inf)
    growths = [
        _growth(records, usage.used_bytes - sum(held), retention.keep_days or math.inf, None),
        _growth(pictures, held[0], media_days, retention.max_pictures_gb),
        _growth(clips, held[1], media_days, retention.max_clips_gb),
    ]
    days_left = None if usage.spare_bytes is None else _days_to_fill(usage.spare_bytes, growths)
    bytes_a_day = round(records + pictures + clips)
    return DiskUse(usage.used_bytes, *held, bytes_a_day, usage.spare_bytes, days_left)


def _growth(
    bytes_a_day: float, held_bytes: int, keep_days: float, max_gb: float | None
) -> tuple[float, float]:
    """For how many days one kind of data will go on growing, and how fast."""
    if not bytes_a_day:
        return 0, 0
    days_of_data = min(keep_days, (max_gb or math.inf) * 1e9 / bytes_a_day)
    return max(0, days_of_data - held_bytes / bytes_a_day), bytes_a_day


def _days_to_fill(spare_bytes: float, growths: list[tuple[float, float]]) -> float | None:
    for place, (days, bytes_a_day) in enumerate(growths := sorted(growths)):
        together = sum(rate for _, rate in growths[place:])
        if together and spare_bytes <= together * days:
            return spare_bytes / together
        spare_bytes -= bytes_a_day * days
    return None
