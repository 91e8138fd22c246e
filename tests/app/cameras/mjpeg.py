"""An HTTP camera on loopback, with digest logins as most makers have."""

import hashlib
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from threading import Thread
from urllib.request import parse_http_list, parse_keqv_list


def _md5(*parts):
    return hashlib.md5(":".join(parts).encode()).hexdigest()


class _Camera(BaseHTTPRequestHandler):
    def do_GET(self):
        if not self._is_logged_in():
            self._reply(401, "WWW-Authenticate", 'Digest realm="cam", nonce="n1", qop="auth"')
        elif self.path == "/":
            self._reply(200, "Content-Type", "text/html")
        elif self.path in ("/file", "/endless"):
            length = "Content-Length", len(self.server.jpegs[0])
            self._reply(200, *length if self.path == "/file" else ("Content-Type", "video/mp4"))
            with suppress(OSError):
                self.wfile.write(self.server.jpegs[0])
        elif self.path.startswith("/video"):
            self._reply(200, "Content-Type", "multipart/x-mixed-replace; boundary=frame")
            with suppress(OSError):
                self._stream()
        else:
            self.send_error(404, f"No {self.path} here")

    def log_message(self, *_):
        pass

    def _is_logged_in(self):
        scheme, _, fields = self.headers.get("Authorization", "").partition(" ")
        if scheme != "Digest":
            return False
        got = parse_keqv_list(parse_http_list(fields))
        secret, request = _md5("cam", "cam", self.server.password), _md5("GET", self.path)
        return got["response"] == _md5(secret, "n1", got["nc"], got["cnonce"], "auth", request)

    def _reply(self, status, *header):
        self.send_response(status)
        self.send_header(*header)
        self.end_headers()

    def _stream(self):
        for jpeg in cycle(self.server.jpegs):
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            self.wfile.write(head.encode() + jpeg + b"\r\n")
            time.sleep(0.05)


@contextmanager
def mjpeg_camera(password, jpegs=()):
    """Gives its HOST:PORT. The user is `cam`, the stream is /video, and its first item is /file.

    /endless is the same with no length.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Camera) as server:
        server.password, server.jpegs = password, jpegs
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
