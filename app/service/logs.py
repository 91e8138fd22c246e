"""The service's log, on stderr. Secrets print redacted by their types; this is the second net."""

import logging
import re
from collections.abc import Iterable, Iterator

from pydantic import BaseModel, SecretStr

from platewatch.app.settings.camera_url import HIDDEN
from platewatch.app.settings.server import ServerSettings

SHORTEST_SECRET = 6  # hiding every "1" would give a secret away, and garble the log

_LOGIN_IN_URL = re.compile(r"(?<=://)\S*(?=@)")
_NAMED_SECRET = re.compile(r"((?:pass\w{0,4}|pwd|secret|token|api_?key)=|bearer )\S+", re.I)


class RedactingFormatter(logging.Formatter):
    """Works on the finished text, so that it covers tracebacks and other libraries' messages."""

    def __init__(self, secrets: Iterable[str]) -> None:
        super().__init__("%(asctime)s %(levelname)-7s %(message)s", "%Y-%m-%d %H:%M:%S")
        long_enough = (secret for secret in secrets if len(secret) >= SHORTEST_SECRET)
        self._secrets = sorted(long_enough, key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        text = super().format(record)
        for secret in self._secrets:
            text = text.replace(secret, HIDDEN)
        return _NAMED_SECRET.sub(rf"\1{HIDDEN}", _LOGIN_IN_URL.sub(HIDDEN, text))


def configure_logging(settings: ServerSettings) -> None:
    """Libraries stay at warnings: below that they log URLs, which hold plates and keys."""
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    handler = logging.StreamHandler()
    handler.setFormatter(RedactingFormatter(_secrets_in(settings)))
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    logging.getLogger("platewatch").setLevel(level)
    logging.captureWarnings(True)


def _secrets_in(value: object) -> Iterator[str]:
    if isinstance(value, SecretStr):
        yield value.get_secret_value()
    elif isinstance(value, BaseModel | tuple | list):
        for item in value:
            yield from _secrets_in(item)
