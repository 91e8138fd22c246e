"""Plates that made no pass, with the text that a person gave them. They are kept for training."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from uuid import UUID

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Connection,
    LargeBinary,
    Table,
    Uuid,
    delete,
    insert,
    select,
)

from platewatch.app.storage.database.base import Database, Scope
from platewatch.app.storage.database.columns import AnyText, Int64, to_microseconds
from platewatch.app.storage.database.tables import metadata

labelled_plates = Table(
    "labelled_plates",
    metadata,
    Column("id", Uuid, primary_key=True),
    Column("text", AnyText, nullable=False),
    Column("corners", JSON, nullable=False),
    Column("picture", LargeBinary, nullable=False),
    Column("labelled_us", Int64, nullable=False),
)
_ID, _TEXT = labelled_plates.c["id", "text"]


@dataclass(frozen=True, slots=True)
class LabelledCrop:
    """One that a person could not read has no text or picture, and is only not offered again."""

    id: UUID
    text: str = ""
    corners: tuple[tuple[float, float], ...] = ()
    picture: bytes = field(default=b"", repr=False)


class LabelledPlates:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, crop: LabelledCrop) -> None:
        row = {"text": crop.text, "corners": crop.corners, "picture": crop.picture}
        now_us = to_microseconds(datetime.now(UTC))
        with self._database.write(Scope.PASSES) as connection:
            connection.execute(delete(labelled_plates).filter_by(id=crop.id))
            connection.execute(
                insert(labelled_plates).values(id=crop.id, labelled_us=now_us, **row)
            )

    def known(self, ids: Collection[UUID]) -> set[UUID]:
        with self._database.read() as connection:
            return set(connection.scalars(select(_ID).where(_ID.in_(ids))))

    def with_text(self) -> Iterator[LabelledCrop]:
        """Holds one picture at a time, and no connection in between."""
        with self._database.read() as connection:
            ids = connection.scalars(select(_ID).where(_TEXT != "")).all()
        for id in ids:
            with self._database.read() as connection:
                row = connection.execute(select(labelled_plates).filter_by(id=id)).first()
            if row:
                yield LabelledCrop(id, row.text, tuple(map(tuple, row.corners)), row.picture)

    def delete(self, id: UUID) -> bool:
        return self._delete(labelled_plates.c.id == id)

    def delete_plates(self, texts: Collection[str]) -> bool:
        return self._delete(_TEXT.in_(texts))

    def _delete(self, condition: ColumnElement[bool]) -> bool:
        with self._database.write(Scope.PASSES) as connection:
            deleted = connection.execute(delete(labelled_plates).where(condition)).rowcount
        if deleted:
            self._database.scrub()
        return bool(deleted)


def expire_labelled(connection: Connection, *cutoffs_us: int | None) -> int:
    """Each is both a record and a picture, so the stricter limit applies."""
    if not (given := [cutoff for cutoff in cutoffs_us if cutoff is not None]):
        return 0
    is_old = labelled_plates.c.labelled_us < max(given)
    return connection.execute(delete(labelled_plates).where(is_old)).rowcount
