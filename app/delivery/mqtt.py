"""The MQTT target: events for anyone, and entities for Home Assistant."""

import math
from collections.abc import Callable, Iterable

from app.cameras.messages import CameraStatus
from app.delivery.broker import BrokerConnection
from app.delivery.home_assistant import attributes
from app.delivery.presence import Presence
from app.delivery.selection import allows, max_age_s
from app.delivery.target import Parcel
from app.delivery.tls import tls_context
from app.delivery.topics import OFFLINE, ONLINE, Topics
from app.settings.delivery import MqttConfig

HEADER_BYTES = 1024

Cameras = Callable[[], Iterable[CameraStatus]]


class MqttTarget:
    may_open_a_gate = True

    def __init__(self, config: MqttConfig, cameras: Cameras) -> None:
        self.name = f"mqtt:{config.topic}"
        self.config = config
        self._cameras = cameras
        self._topics = Topics(config.topic)
        self._tls = None
        if config.uses_tls:
            self._tls = tls_context(config.ca_file, config.client_certificate)
        self._broker = BrokerConnection(config, self._tls)
        self._presence: Presence | None = None

    def tend(self) -> bool:
        if self._presence is None:
            self._broker = BrokerConnection(self.config, self._tls)
            self._broker.open(self._topics.status, OFFLINE)
            self._broker.publish(self._topics.status, ONLINE, retain=True)
            self._presence = Presence(self._broker, self.config)
        self._broker.poll()
        self._presence.update(c for c in self._cameras() if allows(self.config.cameras, [c.name]))
        return True

    def send(self, parcel: Parcel) -> bool:
        """The trigger goes last: an automation then sees its picture, and a retry fires it once."""
        if self.config.home_assistant:
            self._show(parcel)
        self._tell(parcel, "events", parcel.shape().model_dump_json(), max_age_s(self.config))
        if not self.config.home_assistant:
            return True
        limit_s = max_age_s(self.config, is_gate=True)
        if is_fresh := parcel.age_s <= limit_s:
            self._tell(parcel, "trigger", attributes(parcel.event), limit_s)
        return is_fresh

    def close(self) -> None:
        self._broker.close()
        self._presence = None

    def _show(self, parcel: Parcel) -> None:
        camera, picture = parcel.event.pass_.camera, parcel.picture("frame")
        self._broker.publish(self._topics.of(camera, "last"), attributes(parcel.event), retain=True)
        if picture and len(picture) + HEADER_BYTES < self._broker.max_packet_bytes:
            self._broker.publish(self._topics.of(camera, "picture"), picture, retain=True)

    def _tell(self, parcel: Parcel, leaf: str, payload: str, limit_s: float) -> None:
        """With an expiry, the broker can't hand a stale event to a subscriber that was away."""
        expiry_s = max(1, math.ceil(limit_s - parcel.age_s)) if math.isfinite(limit_s) else None
        topic = self._topics.of(parcel.event.pass_.camera, leaf)
        self._broker.publish(topic, payload, expiry_s=expiry_s)
