"""The service's end of one camera's actor: it relays messages, and sets up a restarted actor."""

import logging
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from threading import Event, Thread
from typing import Any

import ray
from ray.exceptions import RayError, RayTaskError

from app.cameras.messages import CameraState, CameraStatus, PassMessage, Send
from app.cluster.actor import Report
from app.settings.cameras import CameraConfig
from app.settings.recognition import RecognitionSettings
from pipeline.errors import PlatewatchError
from pipeline.video.passes import EventType, Pass

PATIENCE_S = 5
RETRY_S = 1
LAST_WORDS_TIMEOUT_S = 2
NO_NODE = "waiting for Ray to run it on a node with a free CPU"

logger = logging.getLogger(__name__)


class RemoteCamera:
    """It starts at once, and follows `config` when that is replaced."""

    def __init__(
        self,
        camera_id: str,
        actor: Any,
        config: CameraConfig,
        settings: RecognitionSettings,
        resumed: Iterable[Pass],
        send: Send,
    ) -> None:
        self.actor = actor
        self.config = config
        self.status = CameraStatus(config.name)
        self._camera_id = camera_id
        self._settings = settings
        self._send = send
        self._open_passes = {pass_.id: pass_ for pass_ in resumed}
        self._running: CameraConfig | None = None
        self._received = 0
        self._ends_passes = False
        self._stopping = Event()
        self._thread = Thread(target=self._run, name="camera-relay")
        self._thread.start()

    def stop(self, *, end_passes: bool) -> None:
        self._ends_passes = end_passes
        self._stopping.set()

    def join(self) -> None:
        self._thread.join()

    def _run(self) -> None:
        while not self._stopping.is_set():
            try:
                self._exchange()
            except RayError as error:
                self._go_offline(_explain(error))
                self._stopping.wait(RETRY_S)
        self._dismiss()

    def _exchange(self) -> None:
        report: Report = self._await(self.actor.poll.remote(self._received))
        self._relay(report)
        if report.status:
            self._update(report.status)
        else:
            self._running = None
        if (config := self.config) is not self._running:
            resumed = list(self._open_passes.values())
            self._await(self.actor.run.remote(self._settings, config, resumed, self._received))
            self._running = config

    def _await(self, reply: Any) -> Any:
        """One call at a time, however long it takes, so that calls never pile up."""
        overdue_s = time.monotonic() + PATIENCE_S
        while not ray.wait([reply], timeout=RETRY_S)[0] and not self._stopping.is_set():
            if time.monotonic() > overdue_s:
                self._go_offline(NO_NODE)
        return ray.get(reply, timeout=RETRY_S)

    def _relay(self, report: Report) -> None:
        for number, message in report.messages:
            if lost := number - self._received - 1:
                logger.error("%s: %d messages were lost on its Ray node", message.camera, lost)
            self._received = number
            self._open_passes[message.pass_.id] = message.pass_
            if message.type == EventType.LEFT:
                del self._open_passes[message.pass_.id]
            self._send(message)

    def _go_offline(self, cause: str) -> None:
        self._update(replace(self.status, state=CameraState.OFFLINE, error=cause, fps=0))

    def _update(self, status: CameraStatus) -> None:
        """The actor's own log stays on its node, so changes are told here too."""
        is_news = (status.state, status.error) != (self.status.state, self.status.error)
        if is_news and not self._stopping.is_set():
            level = logging.WARNING if status.error else logging.INFO
            logger.log(level, "%s: %s", status.name, status.error or status.state)
        self.status = status

    def _dismiss(self) -> None:
        with suppress(RayError):
            last_words = self.actor.stop.remote(self._received, self._ends_passes)
            self._relay(ray.get(last_words, timeout=LAST_WORDS_TIMEOUT_S))
        ray.kill(self.actor)
        for pass_ in self._open_passes.values() if self._ends_passes else []:
            self._send(PassMessage(self._camera_id, self.config.name, EventType.LEFT, pass_, None))


def _explain(error: RayError) -> str:
    if not isinstance(error, RayTaskError):
        return NO_NODE
    is_safe = isinstance(error.cause, PlatewatchError)  # another error's text may hold the URL
    return f"on its Ray node: {error.cause if is_safe else type(error.cause).__name__}"
