"""A real Mosquitto on loopback, with a password, and a subscriber to it."""

import getpass
import json
import signal
import socket
import subprocess
import threading
from contextlib import contextmanager
from urllib.parse import quote
from uuid import uuid4

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.support.tiers import need_program
from tests.support.waiting import free_port, wait_until

PASSWORD = "m@rker/#?%41+pw"


class Mosquitto:
    def __init__(self, folder, *settings):
        self._program = need_program("mosquitto", "/usr/sbin")
        self._folder = folder
        self.port = free_port()
        self.url = f"mqtt://plates:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}"
        passwords = folder / "passwords"
        maker = need_program("mosquitto_passwd")
        subprocess.run([maker, "-b", "-c", passwords, "plates", PASSWORD], check=True)
        lines = [
            f"user {getpass.getuser()}",
            f"password_file {passwords}",
            "persistence true",
            f"persistence_location {folder}/",
            f"listener {self.port} 127.0.0.1",
            *settings,
        ]
        (folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        command = [self._program, "-c", self._folder / "mosquitto.conf"]
        with (self._folder / "mosquitto.log").open("a") as log:
            self._process = subprocess.Popen(command, stderr=log)
        wait_until(self._listens)

    def stop(self):
        self._process.terminate()
        self._process.wait()

    @contextmanager
    def frozen(self):
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def _listens(self):
        assert self._process.poll() is None, (self._folder / "mosquitto.log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Subscriber:
    """Its session outlives a restart of the broker, which keeps its messages meanwhile."""

    def __init__(self, broker, topics=("#",), qos=1):
        self.messages = []
        self._subscribed = threading.Event()
        self._client = Client(CallbackAPIVersion.VERSION2, uuid4().hex, clean_session=False)
        self._client.username_pw_set("plates", PASSWORD)
        self._client.reconnect_delay_set(0.1, 0.1)
        self._client.on_message = self._note
        self._client.on_subscribe = lambda *_: self._subscribed.set()
        self._client.connect("127.0.0.1", broker.port)
        self._client.subscribe([(topic, qos) for topic in topics])

    def __enter__(self):
        self._client.loop_start()
        assert self._subscribed.wait(60)
        return self

    def __exit__(self, *_):
        self._client.disconnect()
        self._client.loop_stop()

    def publish(self, topic):
        self._client.publish(topic, qos=1)

    def on(self, topic, at_least=0):
        def so_far():
            return [message for message in list(self.messages) if message.topic == topic]

        wait_until(lambda: len(so_far()) >= at_least)
        return so_far()

    def json(self, topic, at_least=0):
        return [json.loads(message.payload) for message in self.on(topic, at_least)]

    def wait_for(self, topic, payload):
        """Until the topic's latest message is this one."""
        wait_until(lambda: self.on(topic, 1)[-1].payload == payload)

    def _note(self, _client, _data, message):
        self.messages.append(message)
