"""Joins a Ray cluster. Ray is an optional extra, so nothing here imports it early."""

import logging
import os
import socket
from hashlib import sha256
from importlib.util import find_spec
from uuid import uuid4

from platewatch.app.cameras.fleet import Fleet
from platewatch.app.cameras.messages import Send
from platewatch.app.errors import UsageError
from platewatch.app.settings.root import Settings
from platewatch.pipeline.errors import PlatewatchError

CONNECT_TIMEOUT_S = 5


def open_ray_fleet(settings: Settings, send: Send) -> Fleet:
    if not find_spec("ray"):
        raise UsageError("--ray needs the `ray` extra: pip install '.[ray]'")
    _check_reachable(settings.ray or "")
    _join(settings)
    from platewatch.app.cameras.cluster.fleet import RayFleet

    return RayFleet(settings, send)


def _check_reachable(address: str) -> None:
    """Ray itself would try for minutes."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) >= 2**16:
        raise UsageError("--ray takes the head node's HOST:PORT, such as 10.0.0.2:6379")
    try:
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_TIMEOUT_S).close()
    except (OSError, UnicodeError) as error:
        raise PlatewatchError(f"no Ray head node answers at {address}: {error}") from None


def _join(settings: Settings) -> None:
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray
    from ray.exceptions import RayError

    try:
        ray.init(
            settings.ray,
            namespace=_namespace(settings),
            log_to_driver=False,
            logging_level=logging.ERROR,
        )
    except (RayError, OSError, RuntimeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise PlatewatchError(f"could not join Ray at {settings.ray}: {cause}") from None


def _namespace(settings: Settings) -> str:
    """The processes of one database share a namespace, and so see each other's cameras."""
    if not settings.database:
        return f"platewatch-{uuid4()}"
    place = settings.database.get_secret_value().rpartition("@")[2].partition("?")[0]
    return f"platewatch-{sha256(place.encode()).hexdigest()[:16]}"
