"""A link to an RTSP server on loopback that loses RTP packets, as a poor radio link does."""

import socket
from contextlib import contextmanager, suppress
from random import Random
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread


class _Link(BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(self.server.upstream) as upstream:
            Thread(target=self._forward_requests, args=[upstream], daemon=True).start()
            replies, chance = upstream.makefile("rb"), Random(0)
            while byte := replies.read(1):
                if byte != b"$":  # which starts a packet: its channel, its length, its data
                    self.request.sendall(byte)
                    continue
                head = replies.read(3)
                packet = byte + head + replies.read(int.from_bytes(head[1:]))
                if chance.random() >= self.server.loss:
                    self.request.sendall(packet)

    def _forward_requests(self, upstream):
        with suppress(OSError):
            while data := self.request.recv(4096):
                upstream.sendall(data)
            upstream.shutdown(socket.SHUT_RDWR)


@contextmanager
def lossy_link(port, loss):
    """Gives its own port."""
    with ThreadingTCPServer(("127.0.0.1", 0), _Link) as server:
        server.upstream, server.loss, server.daemon_threads = ("127.0.0.1", port), loss, True
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
