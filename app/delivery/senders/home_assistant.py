"""The MQTT topics, and what Home Assistant is told on them: its devices, and their events."""

import json
import re
import zlib
from dataclasses import asdict, dataclass
from functools import lru_cache
from importlib.metadata import version
from typing import Any

from platewatch.app.parking.records import Site
from platewatch.app.passes.records import Event, EventKind, StoredPass
from platewatch.app.rules.rule import blocks_of
from platewatch.pipeline.vehicle import Vehicle

ONLINE = "online"
OFFLINE = "offline"
TRIGGERS = (EventKind.SEEN, EventKind.LEFT)
NO_PLATE = json.dumps({"plate": None})
"""An empty message would clear the broker, and leave the plate in Home Assistant."""


def safe_id(name: str) -> str:
    """As Home Assistant's ids must be."""
    return _kept_apart(name, re.sub(r"[^A-Za-z0-9_-]", "_", name))


def topic_level(name: str) -> str:
    """Letters of any script stay."""
    plain = (c if c.isalnum() or c in "_-" or (c > "~" and c.isprintable()) else "_" for c in name)
    return _kept_apart(name, "".join(plain))


def _kept_apart(name: str, plain: str) -> str:
    """A checksum tells `a b` from `a/b`."""
    return name if plain == name else f"{plain}-{zlib.crc32(name.encode()):08x}"


@dataclass(frozen=True, slots=True)
class Topics:
    root: str

    @property
    def status(self) -> str:
        return f"{self.root}/status"

    def of(self, camera: str | None, leaf: str) -> str:
        return f"{self.root}/{topic_level(camera)}/{leaf}" if camera else f"{self.root}/{leaf}"

    def occupancy(self, site: str) -> str:
        return f"{self.root}/sites/{topic_level(site)}/occupancy"

    @property
    def any_occupancy(self) -> str:
        return f"{self.root}/sites/+/occupancy"

    def of_any(self, leaf: str) -> str:
        return f"{self.root}/+/{leaf}"


@lru_cache(maxsize=4096)
def camera_discovery(prefix: str, topics: Topics, camera: str) -> tuple[str, str]:
    """The topic and payload that announce a camera."""
    device, availability = (
        f"{safe_id(topics.root)}_{safe_id(camera)}",
        topics.of(camera, "availability"),
    )
    config = _device(device, camera, [topics.status, availability], _entities(topics, camera))
    return f"{prefix}/device/{device}/config", config


@lru_cache(maxsize=4096)
def site_discovery(prefix: str, topics: Topics, id: str, name: str) -> tuple[str, str]:
    device, state = (
        f"{safe_id(topics.root)}_site_{safe_id(id)}",
        {"state_topic": topics.occupancy(name)},
    )
    count = state | {"platform": "sensor", "state_class": "measurement", "icon": "mdi:parking"}
    is_full = "{{ 'ON' if value_json.full else 'OFF' }}"
    entities = {
        "inside": count | {"name": "Inside", "value_template": "{{ value_json.inside }}"},
        "free": count | {"name": "Free", "value_template": "{{ value_json.free }}"},
        "full": state | {"platform": "binary_sensor", "name": "Full", "value_template": is_full},
    }
    return f"{prefix}/device/{device}/config", _device(device, name, [topics.status], entities)


def occupancy(site: Site) -> str:
    counts = {"inside": site.inside, "capacity": site.capacity, "free": site.free}
    return json.dumps({"id": site.id, **counts, "full": site.is_full})


def _device(
    id: str, name: str, availability: list[str], entities: dict[str, dict[str, Any]]
) -> str:
    config = {
        "device": {"identifiers": [id], "name": name, "manufacturer": "Platewatch"},
        "origin": {"name": "Platewatch", "sw_version": version("platewatch")},
        "availability": [{"topic": topic} for topic in availability],
        "availability_mode": "all",
        "components": {key: {"unique_id": f"{id}_{key}"} | entities[key] for key in entities},
    }
    return json.dumps(config)


def _entities(topics: Topics, camera: str) -> dict[str, dict[str, Any]]:
    return {
        "plate": {
            "platform": "event",
            "name": "Plate",
            "icon": "mdi:car",
            "state_topic": topics.of(camera, "trigger"),
            "event_types": TRIGGERS,
        },
        "last_plate": {
            "platform": "sensor",
            "name": "Last plate",
            "icon": "mdi:car-search",
            "state_topic": topics.of(camera, "last"),
            "value_template": "{{ value_json.plate }}",
            "json_attributes_topic": topics.of(camera, "last"),
        },
        "picture": {
            "platform": "image",
            "name": "Picture",
            "image_topic": topics.of(camera, "picture"),
            "content_type": "image/jpeg",
        },
    }


def attributes(event: Event, pass_: StoredPass) -> str:
    """Flat, so that an automation can say `'residents' in lists`, and never of a blocked plate."""
    blocks = blocks_of(event)
    matches = blocks or pass_.lists
    vehicle = asdict(pass_.plate.vehicle or Vehicle())
    fields = {
        "event_type": event.type,
        "plate": pass_.plate.text,
        "display_text": pass_.plate.display_text,
        "confidence": round(pass_.plate.confidence, 2),
        "region": pass_.plate.region,
        **{f"vehicle_{name}": value for name, value in vehicle.items()},
        "direction": pass_.direction,
        "zones": pass_.zones,
        "lists": sorted({match.list for match in matches}),
        "labels": [match.label for match in matches if match.label],
        "blocked": bool(blocks),
        "first_seen": pass_.first_seen.isoformat(),
        "pass_id": str(pass_.id),
    }
    return json.dumps(fields, ensure_ascii=False)
