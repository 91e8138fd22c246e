"""The MQTT target: events for anyone, and entities for Home Assistant."""

import math
from collections.abc import Callable, Iterable

from platewatch.app.cameras.messages import CameraStatus
from platewatch.app.delivery.broker import BrokerConnection
from platewatch.app.delivery.home_assistant import attributes
from platewatch.app.delivery.presence import Presence
from platewatch.app.delivery.selection import allows, max_age_s
from platewatch.app.delivery.target import Parcel
from platewatch.app.delivery.tls import tls_context
from platewatch.app.delivery.topics import OFFLINE, ONLINE, Topics
from platewatch.app.passes.records import MediaKind
from platewatch.app.settings.delivery import MqttConfig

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
        self._parcel_id = ""
        self._leaves_sent: set[str] = set()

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
        """The urgent ones go first: a broker may hold a subscriber's second message for 40 ms."""
        if self._parcel_id != parcel.id:
            self._parcel_id, self._leaves_sent = parcel.id, set()
        self._publish(parcel, "events", parcel.shape().model_dump_json(), max_age_s(self.config))
        return self._tell_home_assistant(parcel) if self.config.home_assistant else True

    def close(self) -> None:
        self._broker.close()
        self._presence = None

    def _tell_home_assistant(self, parcel: Parcel) -> bool:
        limit_s, payload = max_age_s(self.config, is_gate=True), attributes(parcel.event)
        if parcel.event.age_s <= limit_s:
            self._publish(parcel, "trigger", payload, limit_s)
        self._publish(parcel, "last", payload, retain=True)
        picture = parcel.picture(MediaKind.FRAME)
        if picture and len(picture) + HEADER_BYTES < self._broker.max_packet_bytes:
            self._publish(parcel, "picture", picture, retain=True)
        return "trigger" in self._leaves_sent

    def _publish(
        self,
        parcel: Parcel,
        leaf: str,
        payload: str | bytes,
        limit_s: float = math.inf,
        retain: bool = False,
    ) -> None:
        """With an expiry, the broker can't hand a stale event to a subscriber that was away."""
        if leaf in self._leaves_sent:  # on a retry, which must not trigger twice
            return
        expiry_s = (
            max(1, math.ceil(limit_s - parcel.event.age_s)) if math.isfinite(limit_s) else None
        )
        topic = self._topics.of(parcel.pass_.camera, leaf)
        self._broker.publish(topic, payload, retain=retain, expiry_s=expiry_s)
        self._leaves_sent.add(leaf)
