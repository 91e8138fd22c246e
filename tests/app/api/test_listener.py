import socket
import ssl
import subprocess

import httpx
import pytest

from platewatch.app.api.http import ListeningSocket
from platewatch.app.settings.server import ServerSettings
from platewatch.pipeline.errors import PlatewatchError
from tests.support.server import receive, running_service
from tests.support.tiers import need_program


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(PlatewatchError, match=f"127.0.0.1:{port}: Address already in use"):
            ListeningSocket.open(ServerSettings(port=port))


def test_an_unusable_certificate_is_named(tmp_path):
    settings = ServerSettings(port=0, tls_certificate=tmp_path / "site.pem")
    with pytest.raises(PlatewatchError, match=r"site\.pem: no such file"):
        ListeningSocket.open(settings)
    settings.tls_certificate.write_text("not PEM")
    with pytest.raises(PlatewatchError, match=r"site\.pem: not a PEM certificate"):
        ListeningSocket.open(settings)


@pytest.mark.services
def test_tls_covers_requests_the_websocket_and_the_cookie(tmp_path):
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    files = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out site.pem"
    command = [need_program("openssl"), *request.split(), *files.split()]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=tmp_path / "site.pem")
    tls = {"tls_certificate": tmp_path / "site.pem", "tls_key": tmp_path / "key.pem"}
    with running_service(tmp_path, token="secret", **tls) as server:
        assert server.url.startswith("https://")
        url, offer = f"{server.url}/v1/session", {"token": "secret"}
        reply = httpx.post(url, json=offer, verify=trust, trust_env=False)
        assert "Secure" in reply.headers["set-cookie"]
        with server.subscribe(ssl=trust) as subscriber:
            assert server.record() == receive(subscriber)["plate"]["id"]
