"""Connections to an MQTT broker, each worked from its caller's thread.

One never reconnects: the library would then send old messages again, and might open a gate.
"""

import asyncio
import math
import selectors
import socket
import ssl
import time
from collections.abc import Callable
from contextlib import closing
from typing import Any
from urllib.parse import unquote
from uuid import uuid4

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion, MQTTProtocolVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.subscribeoptions import SubscribeOptions

from platewatch.app.delivery.senders.base import (
    TIMEOUT_S,
    TOO_LATE,
    Fate,
    Parcel,
    Result,
    tls_context,
)
from platewatch.app.rules import templates
from platewatch.app.rules.actions import MqttAction
from platewatch.app.settings.delivery import MqttConfig

KEEPALIVE_S = 30


class BrokerError(Exception):
    """Its message shows in health, so it holds no URL or secret."""


def broker_tls(config: MqttConfig) -> ssl.SSLContext | None:
    return tls_context(config.ca_file, config.client_certificate) if config.uses_tls else None


class BrokerConnection:
    """After a `BrokerError` it is of no more use."""

    def __init__(self, config: MqttConfig, tls: ssl.SSLContext | None, client_id: str) -> None:
        self.max_packet_bytes = float("inf")
        self._url = config.url.get_secret_value()
        self._port = self._url.port or (8883 if tls else 1883)
        self.refusal: str | None = None
        self._pongs: list[object] = []
        self._client = Client(
            CallbackAPIVersion.VERSION2,
            client_id=client_id,
            # Before version 5, brokers acknowledged even what their access rules dropped.
            protocol=MQTTProtocolVersion.MQTTv5,
        )
        self._client.on_connect = self._client.on_publish = self._note_answer
        self._client.on_unsubscribe = lambda *answer: self._pongs.append(answer)
        if tls:
            self._client.tls_set_context(tls)
        if self._url.username:
            in_url = unquote(self._url.password or "")
            password = config.password.get_secret_value() if config.password else in_url
            self._client.username_pw_set(unquote(self._url.username), password or None)

    def open(self, will: tuple[str, str] | None = None) -> None:
        """`will` is a topic and a payload."""
        if will:
            self._client.will_set(*will, qos=1, retain=True)
        try:
            self._client.connect((self._url.host or "").strip("[]"), self._port, KEEPALIVE_S)
        except (OSError, UnicodeError) as error:
            raise BrokerError(f"cannot connect: {error}") from error
        self._socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._work_until(self._client.is_connected, "the connection")

    def publish(
        self, topic: str, payload: str | bytes, *, retain: bool = False, expiry_s: float = math.inf
    ) -> None:
        """Returns when the broker has it. An expiry keeps it from a subscriber that was away."""
        properties = Properties(PacketTypes.PUBLISH)  # type: ignore[no-untyped-call]
        if math.isfinite(expiry_s):
            properties.MessageExpiryInterval = max(1, math.ceil(expiry_s))
        receipt = self._client.publish(topic, payload, 1, retain, properties)
        self._work_until(lambda: not receipt.rc and receipt.is_published(), topic)

    def ping(self) -> None:
        """A broker that is frozen would take a message now, and pass it on as new when it thaws."""
        self._pongs.clear()
        self._client.unsubscribe("platewatch/ping")  # the library keeps its own pings private
        self._work_until(lambda: bool(self._pongs), "a ping")

    def watch(self, topics: str, on_message: Callable[[MQTTMessage], None]) -> None:
        self._client.message_callback_add(topics, lambda _, __, message: on_message(message))
        # An echo of our own message would have the broker hold its receipt back for 40 ms.
        self._client.subscribe(topics, options=SubscribeOptions(noLocal=True))

    def poll(self) -> None:
        """Keeps the connection alive, if it is called every few seconds."""
        failed = self._client.loop_read() or self._client.loop_write() or self._client.loop_misc()
        if failed and not self.refusal:
            raise BrokerError("the connection was lost")

    def say_goodbye(self) -> None:
        self._client.disconnect()

    def close(self) -> None:
        """With no goodbye first, the broker publishes the will."""
        if link := self._client.socket():
            link.close()

    def _work_until(self, done: Callable[[], bool], subject: str) -> None:
        deadline_s = time.monotonic() + TIMEOUT_S
        while not (done() or self.refusal):
            if time.monotonic() > deadline_s:
                raise BrokerError(f"no answer in {TIMEOUT_S} s")
            self._wait_for_socket()
            self.poll()
        if self.refusal:
            raise BrokerError(f"the broker refused {subject}: {self.refusal}")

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
            raise BrokerError("the connection was lost")
        return link

    def _note_answer(self, *arguments: Any) -> None:
        *_, reason, properties = arguments
        self.max_packet_bytes = getattr(properties, "MaximumPacketSize", self.max_packet_bytes)
        if reason.is_failure:
            self.refusal = str(reason)


class MqttSender:
    """Sends a rule's message on a connection of its own, which shows that the broker is awake."""

    def __init__(self, action: MqttAction, config: MqttConfig | None) -> None:
        self._action = action
        self._config = action.broker or config

    async def send(self, parcel: Parcel) -> Result:
        if not self._config:
            return Result(Fate.FAILED, "it names no broker, and neither do the settings")
        return await asyncio.to_thread(self._send, parcel, self._config)

    def _send(self, parcel: Parcel, config: MqttConfig) -> Result:
        topic = parcel.render(self._action.topic, templates.in_topic)
        if not topic:
            return Result(Fate.REFUSED, "its topic came out empty")
        client_id = f"platewatch-{uuid4().hex[:12]}"
        with closing(BrokerConnection(config, broker_tls(config), client_id)) as broker:
            try:
                broker.open()
            except BrokerError as error:
                return Result(Fate.NEVER_LEFT, str(error))
            if parcel.time_left_s < 0:
                return TOO_LATE
            try:
                broker.publish(topic, self._payload(parcel), expiry_s=parcel.time_left_s)
            except BrokerError as error:
                if broker.refusal:  # its topic may hold a plate
                    return Result(Fate.FAILED, f"the broker refused it: {broker.refusal}")
                return Result(Fate.UNANSWERED, str(error))
            broker.say_goodbye()
        return Result(Fate.TAKEN, "the broker took it")

    def _payload(self, parcel: Parcel) -> str:
        if (payload := self._action.payload) is None:
            return parcel.shape().model_dump_json()
        is_json = templates.media_type_of(payload) == templates.JSON
        return parcel.render(payload, templates.escape_for(templates.JSON) if is_json else str)
