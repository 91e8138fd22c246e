"""A camera's message, made ready for storing."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self

from app.cameras.messages import Jpegs, PassMessage
from app.lists.entries import Match
from app.storage.records import StoredPass
from pipeline.video.passes import EventType


@dataclass(frozen=True, slots=True)
class Report:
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
