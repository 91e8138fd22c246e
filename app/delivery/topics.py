"""The MQTT topics. Any camera name is safe in them."""

import re
import zlib
from dataclasses import dataclass

ONLINE = "online"
OFFLINE = "offline"


def safe_id(name: str) -> str:
    """A plain name stays as it is. Others get a checksum, which keeps `a b` and `a/b` apart."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name if plain == name else f"{plain}-{zlib.crc32(name.encode()):08x}"


@dataclass(frozen=True, slots=True)
class Topics:
    root: str

    @property
    def status(self) -> str:
        return f"{self.root}/status"

    @property
    def any_availability(self) -> str:
        return f"{self.root}/+/availability"

    def of(self, camera: str, leaf: str) -> str:
        return f"{self.root}/{safe_id(camera)}/{leaf}"
