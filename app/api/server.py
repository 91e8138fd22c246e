"""The whole service behind its HTTP server, from opening the socket to the last stored pass."""

import gc
import logging
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from types import FrameType

from platewatch.app.api.access.callers import Tokens
from platewatch.app.api.factory import create_app
from platewatch.app.api.http import HttpServer, ListeningSocket
from platewatch.app.cameras.capture.receiver import exit_past_stuck_cameras
from platewatch.app.service.logs import configure_logging
from platewatch.app.service.service import Service, open_service
from platewatch.app.settings.cameras import CameraConfig
from platewatch.app.settings.root import Settings

TOKEN_FILE = "token"

logger = logging.getLogger(__name__)


@contextmanager
def open_server(
    settings: Settings, cameras: Sequence[CameraConfig] = ()
) -> Iterator[tuple[HttpServer, Service]]:
    with (
        closing(ListeningSocket.open(settings)) as listener,
        open_service(settings, cameras) as service,
    ):
        tokens = Tokens.of(settings, settings.data_dir / TOKEN_FILE, listener.on_loopback)
        yield HttpServer(create_app(service, tokens), listener), service


def serve_until_signalled(
    settings: Settings,
    cameras: Sequence[CameraConfig],
    around: Callable[[Service, str], AbstractContextManager[None]] = lambda *_: nullcontext(),
) -> None:
    """Ctrl-C and SIGTERM both stop it in good order. `around` gets the service and its URL."""
    configure_logging(settings)
    _on_signals(signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        open_server(settings, cameras) as (server, service),
        around(service, server.url),
    ):
        _on_signals(server.handle_exit)  # from here on, nothing cuts short the last writes
        logger.info("Passes are kept in %s", service.store.database.name)
        logger.info("Listening on %s", server.url)
        if not service.supervisor.statuses():
            logger.info("There is no camera yet: open that address to add one")
        _favour_cameras()
        server.serve_until_stopped()
    logger.info("Stopped")
    exit_past_stuck_cameras()


def _favour_cameras() -> None:
    gc.freeze()  # or each full collection stops them to look through the libraries' objects
    sys.setswitchinterval(0.0005)  # a worker waits this long after each native call, if others run


def _on_signals(handler: Callable[[int, FrameType | None], object]) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, handler)
