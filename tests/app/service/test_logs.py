import logging
import sys

import pytest

from platewatch.app.service.logs import RedactingFormatter


def formatted(message, exc_info=None):
    record = logging.LogRecord("any", logging.WARNING, "", 0, "%s", (message,), exc_info)
    return RedactingFormatter(["marker-token", "1"]).format(record)


@pytest.mark.parametrize(
    "message",
    [
        "open rtsp://admin:marker@10.0.0.1/live failed",
        "open rtsp://admin:m@r/k#marker?@10.0.0.1/live failed",
        "GET http://10.0.0.1/video?user=a&pwd=marker failed",
        "10.0.0.1 host=db password=marker failed",
        "10.0.0.1 sent Authorization: Bearer marker and failed",
        "10.0.0.1 sent marker-token and failed",
    ],
)
def test_a_secret_is_hidden_and_the_rest_is_kept(message):
    line = formatted(message)
    assert "marker" not in line
    assert "10.0.0.1" in line
    assert line.endswith("failed")


def test_a_traceback_is_redacted_too():
    try:
        raise OSError("postgresql://user:marker@db/plates")
    except OSError:
        line = formatted("failed", sys.exc_info())
    assert "OSError: postgresql://***@db/plates" in line
    assert "marker" not in line
