"""Websocket subscribers that behave badly."""

import socket
import struct
from urllib.parse import urlsplit

BULKY = {"pictures": None, "zones": ("z" * 50_000,)}
"""Fields of a pass, so large that 150 events fill the kernel's buffers."""


def stalled_subscriber(server, query=""):
    """It reads nothing until it is asked to, and its buffers fill soon."""
    raw = socket.socket()
    raw.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    raw.connect(("127.0.0.1", urlsplit(server.url).port))
    return server.subscribe(query, sock=raw, max_queue=1, ping_interval=None, close_timeout=0)


def reset(websocket):
    """End the connection with no goodbye, as a crash does."""
    websocket.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    websocket.close_socket()
