"""A place in the order of search results, which stays valid as passes come and go."""

import base64
import struct
from typing import NamedTuple, Self

from app.storage.errors import SearchError

_LAYOUT = struct.Struct(">qq")


class Cursor(NamedTuple):
    first_seen_us: int
    number: int

    def encode(self) -> str:
        return base64.urlsafe_b64encode(_LAYOUT.pack(*self)).decode().rstrip("=")

    @classmethod
    def decode(cls, text: str) -> Self:
        try:
            return cls(*_LAYOUT.unpack(base64.b64decode(f"{text}==", b"-_", validate=True)))
        except (ValueError, struct.error):
            raise SearchError("the cursor is not the `next` of an earlier page") from None
