"""Schemathesis against the real service, whose cameras can reach nothing but a stand-in."""

import os
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import cv2

from app.cameras.url import CameraUrl
from tests.support.server import running_service

TOKEN = "fuzzing-token"


def fuzz(folder, *options):
    """The finished run of Schemathesis. It fails on any 5xx."""
    with confined_cameras(), running_service(folder, token=TOKEN) as server:
        server.record("A123BC77")
        server.http.post("/v1/lists", json={"name": "residents"}).raise_for_status()
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
        command += ["--checks=not_a_server_error", f"--header=Authorization: Bearer {TOKEN}"]
        command += ["--max-redirects=0", "--request-timeout=60", "--no-color", *options]
        env = os.environ | {"NO_PROXY": "*", "no_proxy": "*"}
        return subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding="utf-8")


@contextmanager
def confined_cameras():
    """Every camera URL is parsed as usual, and then pointed at a server that hangs up.

    Should one slip past, neither Python's sockets nor FFmpeg's would go anywhere else.
    """
    parse, resolve, escapes = CameraUrl.parse, socket.getaddrinfo, []

    def parse_to_stand_in(text):
        return replace(parse(text), host="127.0.0.1", port=stand_in.server_address[1])

    def resolve_loopback_only(host, *arguments, **options):
        if host != "127.0.0.1":
            escapes.append(host)
            raise socket.gaierror(socket.EAI_NONAME, "confined")
        return resolve(host, *arguments, **options)

    unopened = cv2.VideoCapture()
    with (
        socketserver.TCPServer(("127.0.0.1", 0), socketserver.BaseRequestHandler) as stand_in,
        patch.object(CameraUrl, "parse", parse_to_stand_in),
        patch.object(socket, "getaddrinfo", resolve_loopback_only),
        patch.object(cv2, "VideoCapture", lambda *_: unopened),
    ):
        threading.Thread(target=stand_in.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield stand_in.server_address
        finally:
            stand_in.shutdown()
    assert not escapes
