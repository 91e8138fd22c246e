"""What Home Assistant is told: a device for each camera, and the events that trigger it."""

import json
from importlib.metadata import version
from typing import Any

from platewatch.app.delivery.topics import Topics, safe_id
from platewatch.app.passes.records import Event
from platewatch.pipeline.video.passes import EventType


def discovery(prefix: str, topics: Topics, camera: str) -> tuple[str, str]:
    """The topic and payload that announce a camera."""
    device = f"{safe_id(topics.root)}_{safe_id(camera)}"
    entities = _entities(topics, camera)
    config = {
        "device": {"identifiers": [device], "name": camera, "manufacturer": "Platewatch"},
        "origin": {"name": "Platewatch", "sw_version": version("platewatch")},
        "availability": [{"topic": topics.status}, {"topic": topics.of(camera, "availability")}],
        "availability_mode": "all",
        "components": {key: {"unique_id": f"{device}_{key}"} | entities[key] for key in entities},
    }
    return f"{prefix}/device/{device}/config", json.dumps(config)


def _entities(topics: Topics, camera: str) -> dict[str, dict[str, Any]]:
    return {
        "plate": {
            "platform": "event",
            "name": "Plate",
            "icon": "mdi:car",
            "state_topic": topics.of(camera, "trigger"),
            "event_types": [EventType.SEEN, EventType.LEFT],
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


def attributes(event: Event) -> str:
    """Flat, so that an automation can say `'residents' in lists`."""
    pass_ = event.pass_
    assert pass_
    fields = {
        "event_type": event.type,
        "plate": pass_.plate.text,
        "confidence": round(pass_.plate.confidence, 2),
        "region": pass_.plate.region,
        "direction": pass_.direction,
        "zones": pass_.zones,
        "lists": sorted({match.list for match in pass_.lists}),
        "labels": [match.label for match in pass_.lists if match.label],
        "first_seen": pass_.first_seen.isoformat(),
        "pass_id": str(pass_.id),
    }
    return json.dumps(fields, ensure_ascii=False)
