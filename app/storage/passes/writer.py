"""Writes what cameras report: passes, their pictures and their events, all or nothing."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Self
from uuid import UUID

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from platewatch.app.cameras.messages import Jpegs, PassMessage
from platewatch.app.lists.entries import Match
from platewatch.app.passes.records import StoredPass
from platewatch.app.storage import log
from platewatch.app.storage.database.tables import Counter, dismissed_passes, passes, pictures
from platewatch.app.storage.passes.rows import Values, pass_values, stored_pass
from platewatch.app.storage.search import index
from platewatch.pipeline.video.passes import EventType

_STORED = select(passes).where(passes.c.id.in_(bindparam("ids")))
_DISMISSED = select(dismissed_passes.c.id).where(dismissed_passes.c.id.in_(bindparam("ids")))
_UPDATE = update(passes).where(passes.c.number == bindparam("changed"))
_FIXED_COLUMNS = ("number", "id", "first_seen_us")


@dataclass(frozen=True, slots=True)
class PassUpdate:
    type: EventType
    pass_: StoredPass
    pictures: Jpegs | None = None

    @classmethod
    def of(cls, message: PassMessage, lists: tuple[Match, ...]) -> Self:
        seen = message.pass_
        pass_ = StoredPass(
            id=seen.id,
            camera_id=message.camera_id,
            camera=message.camera,
            as_read=seen.plate,
            first_seen=datetime.fromtimestamp(seen.first_seen_s, UTC),
            last_seen=datetime.fromtimestamp(seen.last_seen_s, UTC),
            reads=seen.reads,
            direction=seen.direction,
            zones=seen.zones,
            lists=lists,
            is_open=message.type != EventType.LEFT,
        )
        return cls(message.type, pass_, message.pictures)

    @property
    def is_announced(self) -> bool:
        return self.type != EventType.CHECKPOINT


def size_bytes(pictures: Jpegs | None) -> int:
    return len(pictures.plate) + len(pictures.frame) if pictures else 0


def write_reports(connection: Connection, reports: Sequence[PassUpdate]) -> None:
    """Writing a report twice changes nothing, so a commit in doubt can be tried again."""
    reports = _without_dismissed(connection, reports)
    rows = connection.execute(_STORED, {"ids": [report.pass_.id for report in reports]}).all()
    before = {row.id: row._asdict() for row in rows}
    news = _news(reports, {row.id: stored_pass(row) for row in rows})
    values = [pass_values(report.pass_) for report in news]
    illustrated = {report.pass_.id: report for report in news if report.pictures}
    after = _new_rows(connection, values, before, illustrated)
    if added := [row for id, row in after.items() if id not in before]:
        connection.execute(insert(passes), added)
    update_passes(connection, [(before[id], row) for id, row in after.items() if id in before])
    _write_pictures(connection, illustrated, before, after)
    log.append(
        connection,
        [
            (report.type, row | {"number": after[row["id"]]["number"]})
            for report, row in zip(news, values, strict=True)
            if report.is_announced
        ],
    )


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


def _without_dismissed(connection: Connection, reports: Sequence[PassUpdate]) -> list[PassUpdate]:
    dismissed = set(connection.scalars(_DISMISSED, {"ids": [r.pass_.id for r in reports]}))
    return [report for report in reports if report.pass_.id not in dismissed]


def _news(reports: Sequence[PassUpdate], latest: dict[UUID, StoredPass]) -> list[PassUpdate]:
    """The reports that are no repeats, each completed with what is known of its pass."""
    news = []
    for report in reports:
        known = latest.get(report.pass_.id)
        if known is None or (known.is_open and report.type != EventType.SEEN):
            news.append(replace(report, pass_=_carried_on(known or report.pass_, report)))
            latest[report.pass_.id] = news[-1].pass_
    return news


def _carried_on(known: StoredPass, report: PassUpdate) -> StoredPass:
    new = report.pass_
    # The corners are those in the frame picture, so they change only with it.
    outlined = known if known.has_pictures and not report.pictures else new
    return replace(
        new,
        as_read=replace(new.as_read, corners=outlined.as_read.corners),
        camera=known.camera,
        first_seen=known.first_seen,
        correction=known.correction,
        lists=known.lists if known.correction else new.lists,
        has_pictures=known.has_pictures or bool(report.pictures),
    )


def _new_rows(
    connection: Connection,
    values: Sequence[Values],
    before: dict[UUID, Values],
    illustrated: dict[UUID, PassUpdate],
) -> dict[UUID, Values]:
    last = {row["id"]: row for row in values}
    numbers = iter(Counter.PASSES.take(connection, len(last.keys() - before.keys())))
    rows = {
        id: (before.get(id) or {"number": next(numbers), "picture_bytes": 0}) | row
        for id, row in last.items()
    }
    for id, report in illustrated.items():
        rows[id]["picture_bytes"] = size_bytes(report.pictures)
    return rows


def _write_pictures(
    connection: Connection,
    illustrated: dict[UUID, PassUpdate],
    before: dict[UUID, Values],
    after: dict[UUID, Values],
) -> None:
    rows = [
        {"pass_number": after[id]["number"], "plate": jpegs.plate, "frame": jpegs.frame}
        for id, report in illustrated.items()
        if (jpegs := report.pictures)
    ]
    if not rows:
        return
    if replaced := [before[id] for id in illustrated if id in before]:
        numbers = [row["number"] for row in replaced]
        connection.execute(delete(pictures).where(pictures.c.pass_number.in_(numbers)))
    connection.execute(insert(pictures), rows)
    added_bytes = sum(size_bytes(report.pictures) for report in illustrated.values())
    freed_bytes = sum(row["picture_bytes"] for row in replaced)
    Counter.PICTURE_BYTES.add(connection, added_bytes - freed_bytes)
