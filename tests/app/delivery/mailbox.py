"""A real SMTP server on loopback."""

from email import message_from_bytes, policy

from aiosmtpd.controller import Controller

from tests.support.waiting import free_port, wait_until


class Mailbox:
    def __init__(self):
        self._messages = []
        port = free_port()
        self._server = Controller(self, "127.0.0.1", port, server_hostname="test", ready_timeout=60)
        self.url = f"mailto://127.0.0.1:{port}?from=gate@site.test&to=guard@site.test"

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    def messages(self, at_least=0):
        wait_until(lambda: len(self._messages) >= at_least)
        return list(self._messages)

    async def handle_DATA(self, _server, _session, envelope):  # noqa: N802
        self._messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"
