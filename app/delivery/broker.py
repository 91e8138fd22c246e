"""One connection to an MQTT broker, worked from its caller's thread.

It never reconnects: the library would then send old messages again, and might open a gate.
"""

import selectors
import socket
import ssl
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties

from platewatch.app.delivery.target import TIMEOUT_S, DeliveryError
from platewatch.app.delivery.topics import safe_id
from platewatch.app.settings.delivery import MqttConfig

KEEPALIVE_S = 30


class BrokerConnection:
    """After a `DeliveryError` it is of no more use."""

    def __init__(self, config: MqttConfig, tls: ssl.SSLContext | None) -> None:
        self.max_packet_bytes = float("inf")
        self._url = config.url.get_secret_value()
        self._port = self._url.port or (8883 if tls else 1883)
        self._refusal: str | None = None
        self._client = Client(
            CallbackAPIVersion.VERSION2,
            # A fixed id ends any half-open connection now, so that its will can't come later.
            client_id=f"platewatch-{safe_id(config.topic)}",
            # Before version 5, brokers acknowledged even what their access rules dropped.
            protocol=MQTTProtocolVersion.MQTTv5,
        )
        self._client.on_connect = self._client.on_publish = self._note_answer
        if tls:
            self._client.tls_set_context(tls)
        if self._url.username:
            in_url = unquote(self._url.password or "")
            password = config.password.get_secret_value() if config.password else in_url
            self._client.username_pw_set(unquote(self._url.username), password or None)

    def open(self, will_topic: str, will: str) -> None:
        self._client.will_set(will_topic, will, qos=1, retain=True)
        try:
            self._client.connect((self._url.host or "").strip("[]"), self._port, KEEPALIVE_S)
        except (OSError, UnicodeError) as error:
            raise DeliveryError(f"cannot connect: {error}") from error
        self._socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._work_until(self._client.is_connected, "the connection")

    def publish(
        self, topic: str, payload: str | bytes, *, retain: bool = False, expiry_s: int | None = None
    ) -> None:
        """Returns when the broker has acknowledged the message."""
        properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        if expiry_s is not None:
            properties.MessageExpiryInterval = expiry_s
        receipt = self._client.publish(topic, payload, 1, retain, properties)
        self._work_until(lambda: not receipt.rc and receipt.is_published(), topic)

    def watch(self, topics: str, on_message: Callable[[MQTTMessage], None]) -> None:
        self._client.message_callback_add(topics, lambda _, __, message: on_message(message))
        self._client.subscribe(topics)

    def poll(self) -> None:
        """Keeps the connection alive, if it is called every few seconds."""
        failed = self._client.loop_read() or self._client.loop_write() or self._client.loop_misc()
        if failed and not self._refusal:
            raise DeliveryError("the connection was lost")

    def close(self) -> None:
        """With no goodbye, so that the broker publishes the will."""
        if link := self._client.socket():
            link.close()

    def _work_until(self, done: Callable[[], bool], subject: str) -> None:
        deadline_s = time.monotonic() + TIMEOUT_S
        while not (done() or self._refusal):
            if time.monotonic() > deadline_s:
                raise DeliveryError(f"no answer in {TIMEOUT_S} s")
            self._wait_for_socket()
            self.poll()
        if self._refusal:
            raise DeliveryError(f"the broker refused {subject}: {self._refusal}")

    def _wait_for_socket(self) -> None:
        """The library's own loop uses `select`, which fails in a process with over 1024 files."""
        link = self._socket()
        if not (isinstance(link, ssl.SSLSocket) and link.pending()):
            with selectors.DefaultSelector() as selector:
                writing = selectors.EVENT_WRITE if self._client.want_write() else 0
                selector.register(link, selectors.EVENT_READ | writing)
                selector.select(timeout=1)

    def _socket(self) -> socket.socket:
        if not isinstance(link := self._client.socket(), socket.socket):
            raise DeliveryError("the connection was lost")
        return link

    def _note_answer(self, *arguments: Any) -> None:
        *_, reason, properties = arguments
        self.max_packet_bytes = getattr(properties, "MaximumPacketSize", self.max_packet_bytes)
        if reason.is_failure:
            self._refusal = str(reason)
