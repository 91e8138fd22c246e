"""A link to an RTSP server on loopback, with the faults of real links and the habits of cameras."""

import hashlib
import re
import socket
import time
from contextlib import contextmanager, suppress
from random import Random
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Event, Thread
from urllib.request import parse_http_list, parse_keqv_list


class Link(ThreadingTCPServer):
    daemon_threads = True

    loss = 0
    bytes_per_s = None
    hides_parameter_sets = False
    """From the SDP, so that they come only with a key frame."""
    password = None
    """With one, the link itself asks for a login, and the server behind it must not."""
    algorithms = ("MD5",)
    tls = None

    def __init__(self, upstream_port, **faults):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.upstream = "127.0.0.1", upstream_port
        self.flowing = Event()
        """Clearing it stalls the link. Nothing is lost."""
        self.flowing.set()
        self.wrong_logins = 0
        vars(self).update(faults)

    def carry(self, url):
        return url.replace(f":{self.upstream[1]}/", f":{self.server_address[1]}/")

    def get_request(self):
        connection, address = super().get_request()
        return self.tls.wrap_socket(connection, True) if self.tls else connection, address


class _Connection(BaseRequestHandler):
    def handle(self):
        link = self.server
        with suppress(OSError), socket.create_connection(link.upstream) as upstream:
            Thread(target=self._forward_requests, args=[upstream], daemon=True).start()
            chance = Random(0)
            for message in _messages(upstream):
                link.flowing.wait()
                if not message.startswith(b"$"):
                    hidden = link.hides_parameter_sets
                    self.request.sendall(
                        message.replace(b"sprop-", b"other-") if hidden else message
                    )
                elif chance.random() >= link.loss:
                    time.sleep(len(message) / link.bytes_per_s if link.bytes_per_s else 0)
                    self.request.sendall(message)

    def _forward_requests(self, upstream):
        with suppress(OSError):
            for message in _messages(self.request):
                if message.startswith((b"$", b"OPTIONS", b"POST")) or self._is_logged_in(
                    message.decode()
                ):
                    upstream.sendall(message.replace(b"rtsps://", b"rtsp://"))
                else:
                    self._challenge(message.decode())
            upstream.shutdown(socket.SHUT_RDWR)

    def _is_logged_in(self, request):
        link, given = self.server, re.search(r"Authorization: Digest (.*)\r", request)
        if not (link.password and given):
            return not link.password
        got = parse_keqv_list(parse_http_list(given[1]))
        algorithm = got.get("algorithm", "MD5")

        def hash_of(*parts):
            return hashlib.new(algorithm.replace("-", ""), ":".join(parts).encode()).hexdigest()

        secret, method = hash_of(got["username"], "cam", link.password), request.split()[0]
        expected = hash_of(secret, "n1", hash_of(method, got["uri"]))
        is_right = algorithm in link.algorithms and got["response"] == expected
        link.wrong_logins += not is_right
        return is_right

    def _challenge(self, request):
        offer = 'WWW-Authenticate: Digest realm="cam", nonce="n1", algorithm="{}"'
        lines = ["RTSP/1.0 401 Unauthorized", re.search(r"CSeq: \d+", request)[0]]
        lines += map(offer.format, self.server.algorithms)
        self.request.sendall("\r\n".join([*lines, "", ""]).encode())


def _messages(connection):
    stream = connection.makefile("rb")
    while message := stream.read(1):
        if message == b"$":  # which starts a packet: its channel, its length, its data
            head = stream.read(3)
            yield message + head + stream.read(int.from_bytes(head[1:]))
            continue
        while not message.endswith(b"\r\n\r\n") and (line := stream.readline()):
            message += line
        length = re.search(rb"Content-Length: (\d+)", message)
        yield message + stream.read(int(length[1]) if length else 0)


@contextmanager
def link_to(server, **faults):
    with Link(server.port, **faults) as link:
        Thread(target=link.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield link
        finally:
            link.flowing.set()
            link.shutdown()
