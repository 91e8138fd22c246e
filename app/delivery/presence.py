"""Keeps a broker told of which cameras there are, and whether each is live."""

from collections.abc import Iterable

from paho.mqtt.client import MQTTMessage

from platewatch.app.cameras.messages import CameraState, CameraStatus
from platewatch.app.delivery.broker import BrokerConnection
from platewatch.app.delivery.home_assistant import discovery
from platewatch.app.delivery.topics import OFFLINE, ONLINE, Topics
from platewatch.app.settings.delivery import MqttConfig


class Presence:
    """It lasts for one connection, since a restarted broker may have forgotten everything."""

    def __init__(self, broker: BrokerConnection, config: MqttConfig) -> None:
        self._broker = broker
        self._config = config
        self._topics = Topics(config.topic)
        self._announced: set[str] = set()
        self._retained: dict[str, str] = {}
        broker.watch(self._topics.any_availability, self._note_retained)

    def update(self, cameras: Iterable[CameraStatus]) -> None:
        """A camera that is gone turns offline. Deleting its device is left to the user."""
        states = dict.fromkeys(self._retained, OFFLINE)
        for camera in cameras:
            self._announce(camera.name)
            is_live = camera.state == CameraState.LIVE
            states[self._topics.of(camera.name, "availability")] = ONLINE if is_live else OFFLINE
        for topic, state in states.items():
            if self._retained.get(topic) != state:
                self._broker.publish(topic, state, retain=True)
                self._retained[topic] = state

    def _announce(self, camera: str) -> None:
        if self._config.home_assistant and camera not in self._announced:
            topic, payload = discovery(self._config.discovery_prefix, self._topics, camera)
            self._broker.publish(topic, payload, retain=True)
            self._announced.add(camera)

    def _note_retained(self, message: MQTTMessage) -> None:
        """What an earlier run left behind, perhaps for a camera that has since been removed."""
        if message.retain and message.payload == ONLINE.encode():
            self._retained.setdefault(message.topic, ONLINE)
