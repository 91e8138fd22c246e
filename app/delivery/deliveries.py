"""All the targets in the settings, each with a thread of its own so that none delays another."""

import time

from platewatch.app.delivery.courier import DeliveryWorker
from platewatch.app.delivery.health import TargetHealth
from platewatch.app.delivery.mqtt import Cameras, MqttTarget
from platewatch.app.delivery.target import Target
from platewatch.app.delivery.webhook import WebhookTarget
from platewatch.app.settings.delivery import DeliverySettings
from platewatch.app.storage.store import Store

STOP_WAIT_S = 2


class Deliveries:
    def __init__(self, settings: DeliverySettings, store: Store, cameras: Cameras) -> None:
        """Make it before the cameras start: a new target gets the events from this moment on."""
        targets: list[Target] = [WebhookTarget(config) for config in settings.webhooks]
        if settings.mqtt:
            targets.append(MqttTarget(settings.mqtt, cameras))
        self._feed = store.feed
        self._couriers = [DeliveryWorker(target, store) for target in targets]

    def start(self) -> None:
        for courier in self._couriers:
            courier.start()

    def stop(self) -> None:
        """What is not yet sent stays in the log for the next start."""
        for courier in self._couriers:
            courier.ask_to_stop()
        self._feed.wake()
        deadline_s = time.monotonic() + STOP_WAIT_S
        for courier in self._couriers:
            courier.join(deadline_s - time.monotonic())

    def health(self) -> list[TargetHealth]:
        return [courier.health() for courier in self._couriers]

    def problems(self) -> list[str]:
        """Plain sentences with no secret. It never waits for the database."""
        return [f"delivery to {t.name}: {t.error}" for t in self.health() if t.state == "failing"]
