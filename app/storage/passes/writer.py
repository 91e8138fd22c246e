"""Changes passes in every table that knows of them: rows, media, events and the search index."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from uuid import UUID

from sqlalchemy import Connection, TextClause, bindparam, delete, insert, select, update

from platewatch.app.clock import Instant
from platewatch.app.lists.entries import Match, Miss
from platewatch.app.passes.records import Event, EventKind, MediaKind, StoredPass
from platewatch.app.storage import log
from platewatch.app.storage.database.base import AnyRow, Values
from platewatch.app.storage.database.tables import (
    HAS_CLIP,
    HAS_PICTURES,
    Counter,
    dismissed_passes,
    media,
    passes,
)
from platewatch.app.storage.passes.rows import pass_values, stored_pass
from platewatch.app.storage.search import index
from platewatch.pipeline.alphabet import fold_twins

Rows = Sequence[AnyRow]
Media = Mapping[MediaKind, bytes]

STEP_MEDIA_BYTES = 4_000_000

_STORED = select(passes).where(passes.c.id.in_(bindparam("ids")))
_DISMISSED = select(dismissed_passes.c.id).where(dismissed_passes.c.id.in_(bindparam("ids")))
_UPDATE = update(passes).where(passes.c.number == bindparam("changed"))
_FIXED_COLUMNS = ("number", "id", "first_seen_us")


@dataclass(frozen=True, slots=True)
class MediaGroup:
    """Kinds that are stored, counted and expired together."""

    kinds: tuple[MediaKind, ...]
    column: str
    is_present: TextClause
    counter: Counter


PICTURES = MediaGroup(
    (MediaKind.PLATE, MediaKind.FRAME), "picture_bytes", HAS_PICTURES, Counter.PICTURE_BYTES
)
CLIPS = MediaGroup((MediaKind.CLIP,), "clip_bytes", HAS_CLIP, Counter.CLIP_BYTES)


@dataclass(frozen=True, slots=True)
class PassUpdate:
    """A camera's news of a pass, ready for storing."""

    pass_: StoredPass
    kind: EventKind | None = None
    """None if subscribers are not told."""
    happened: Instant = field(default_factory=Instant.now)
    pictures: Media = field(default_factory=dict)
    is_dated_rightly: bool = True
    """False while the clock is not believed."""

    @property
    def events(self) -> list[Event]:
        return [Event(self.kind, self.pass_, happened=self.happened)] if self.kind else []


def write_updates(connection: Connection, updates: Sequence[PassUpdate]) -> None:
    """Writing an update twice changes nothing, so a commit in doubt can be tried again."""
    ids = {"ids": [each.pass_.id for each in updates]}
    dismissed = set(connection.scalars(_DISMISSED, ids))
    rows = connection.execute(_STORED, ids).all()
    before = {row.id: row._asdict() for row in rows}
    kept = [each for each in updates if each.pass_.id not in dismissed]
    news = _news(kept, {row.id: stored_pass(row) for row in rows})
    pictures = {each.pass_.id: each.pictures for each in news if each.pictures}
    after = _new_rows(connection, news, before)
    for id, files in pictures.items():
        after[id][PICTURES.column] = sum(map(len, files.values()))
    if added := [row for id, row in after.items() if id not in before]:
        connection.execute(insert(passes), added)
    update_passes(connection, [(before[id], row) for id, row in after.items() if id in before])
    _drop_media(connection, PICTURES, [before[id] for id in pictures if id in before])
    _add_media(connection, PICTURES, {after[id]["number"]: pictures[id] for id in pictures})
    numbers = {id: row["number"] for id, row in after.items()}
    log.append(connection, [event for each in news for event in each.events], numbers)


def attach_clip(connection: Connection, pass_id: UUID, mp4: bytes) -> None:
    """To a pass that was deleted meanwhile, it does nothing."""
    if row := connection.execute(select(passes).filter_by(id=pass_id)).first():
        _drop_media(connection, CLIPS, [row._asdict()])
        _add_media(connection, CLIPS, {row.number: {MediaKind.CLIP: mp4}})
        connection.execute(update(passes).filter_by(id=pass_id).values(clip_bytes=len(mp4)))


def update_passes(connection: Connection, changes: Sequence[tuple[Values, Values]]) -> None:
    """Each change is a row as it is and as it shall be."""
    if not changes:
        return
    parameters = [
        {"changed": row["number"]} | {k: v for k, v in row.items() if k not in _FIXED_COLUMNS}
        for _, row in changes
    ]
    connection.execute(_UPDATE, parameters)
    index.update(connection, changes)


def one_step(rows: Rows) -> Rows:
    """The first few. Deleting is writing: new passes wait for it, and it needs room on the disk."""
    return first_holding(rows, [row.picture_bytes + row.clip_bytes for row in rows])


def first_holding(rows: Rows, sizes: Sequence[int], enough_bytes: float = math.inf) -> Rows:
    limit = min(enough_bytes, STEP_MEDIA_BYTES)
    before = accumulate(sizes, initial=0)
    return [row for row, so_far in zip(rows, before, strict=False) if so_far < limit]


def delete_passes(connection: Connection, rows: Rows) -> None:
    """Their media and events go with them, by the tables' foreign keys."""
    if not rows:
        return
    connection.execute(delete(passes).where(passes.c.number.in_([row.number for row in rows])))
    index.update(connection, [(row._asdict(), None) for row in rows])
    for group in (PICTURES, CLIPS):
        group.counter.add(connection, -sum(getattr(row, group.column) for row in rows))
    if in_view := [{"id": row.id} for row in rows if row.is_open]:
        connection.execute(insert(dismissed_passes), in_view)


def delete_media(connection: Connection, group: MediaGroup, rows: Rows) -> None:
    _drop_media(connection, group, [row._asdict() for row in rows])
    chosen = passes.c.number.in_([row.number for row in rows])
    connection.execute(update(passes).where(chosen).values({group.column: 0}))


def _news(updates: Sequence[PassUpdate], latest: dict[UUID, StoredPass]) -> list[PassUpdate]:
    """The updates that are no repeats, each completed with what is known of its pass."""
    news = []
    for each in updates:
        known = latest.get(each.pass_.id)
        if known is None or (known.is_open and each.kind != EventKind.SEEN):
            news.append(replace(each, pass_=_carried_on(known or each.pass_, each)))
            latest[each.pass_.id] = news[-1].pass_
    return news


def _carried_on(known: StoredPass, news: PassUpdate) -> StoredPass:
    new = news.pass_
    # The corners are those in the frame picture, so they change only with it.
    outlined = known if known.has_pictures and not news.pictures else new
    # Once a person has looked at a read, it stays as they saw it.
    read = known if known.is_confirmed else new
    matches, misses = _verdict_so_far(known, read)
    return replace(
        known,
        as_read=replace(read.as_read, corners=outlined.as_read.corners),
        last_seen=new.last_seen,
        reads=new.reads,
        direction=new.direction,
        zones=new.zones,
        zone_ids=tuple(dict.fromkeys(known.zone_ids + new.zone_ids)),
        lists_as_read=matches,
        misses=misses,
        is_open=new.is_open,
        has_pictures=known.has_pictures or bool(news.pictures),
    )


def _verdict_so_far(
    known: StoredPass, new: StoredPass
) -> tuple[tuple[Match, ...], tuple[Miss, ...]]:
    """What a list said at the time stays, unless the text was another or it has come to match."""
    if fold_twins(known.as_read.text) != fold_twins(new.as_read.text):
        return new.lists_as_read, new.misses
    matches = {match.list_id: match for match in (*new.lists_as_read, *known.lists_as_read)}
    misses = {miss.list_id: miss for miss in (*new.misses, *known.misses)}
    return tuple(matches.values()), tuple(m for id, m in misses.items() if id not in matches)


def _new_rows(
    connection: Connection, news: Sequence[PassUpdate], before: dict[UUID, Values]
) -> dict[UUID, Values]:
    last = {each.pass_.id: each for each in news}
    numbers = iter(Counter.PASSES.take(connection, len(last.keys() - before.keys())))
    rows = {}
    for id, each in last.items():
        old = before.get(id) or {"number": next(numbers), "picture_bytes": 0, "clip_bytes": 0}
        row = rows[id] = old | pass_values(each.pass_)
        row["age_from_us"] = row["last_seen_us"] if each.is_dated_rightly else None
    return rows


def _drop_media(connection: Connection, group: MediaGroup, rows: Sequence[Values]) -> None:
    if rows:
        theirs = media.c.pass_number.in_([row["number"] for row in rows])
        connection.execute(delete(media).where(theirs, media.c.kind.in_(group.kinds)))
        group.counter.add(connection, -sum(row[group.column] for row in rows))


def _add_media(connection: Connection, group: MediaGroup, by_number: Mapping[int, Media]) -> None:
    rows: list[Values] = [
        {"pass_number": number, "kind": kind.value, "content": content}
        for number, files in by_number.items()
        for kind, content in files.items()
    ]
    if rows:
        connection.execute(insert(media), rows)
        group.counter.add(connection, sum(len(row["content"]) for row in rows))
