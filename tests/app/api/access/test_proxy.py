"""Signing in through nginx, which ends the TLS, set up as the docs say."""

import re
import ssl
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from websockets.exceptions import ConnectionClosedError
from websockets.sync.client import connect

from platewatch.app.api.access.guard import COOKIE
from tests.app.api.access.people import PASSWORD, add_user
from tests.support.server import TIMEOUT_S, receive, running_service
from tests.support.tiers import need_program
from tests.support.waiting import free_port, wait_until

DOCS = Path(__file__).parents[4] / "docs" / "access.md"
CERTIFICATE = """
    req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test
    -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out fullchain.pem
"""
FRAME = """
    daemon off; master_process off; pid nginx.pid; events {{}}
    http {{
        access_log off;
        client_body_temp_path .; proxy_temp_path .;
        fastcgi_temp_path .; scgi_temp_path .; uwsgi_temp_path .;
        {site}
    }}
"""


@contextmanager
def nginx(folder, port, upstream):
    openssl = [need_program("openssl"), *CERTIFICATE.split()]
    subprocess.run(openssl, cwd=folder, check=True, capture_output=True)
    site = re.search(r"```nginx\n(.*?)```", DOCS.read_text(), re.DOTALL)[1]
    site = site.replace("listen 443", f"listen 127.0.0.1:{port}")
    site = site.replace("http://127.0.0.1:8000", upstream).replace("/etc/platewatch", str(folder))
    (folder / "nginx.conf").write_text(FRAME.format(site=site))
    command = [need_program("nginx", "/usr/sbin"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
    with subprocess.Popen(command) as process:
        try:
            yield ssl.create_default_context(cafile=folder / "fullchain.pem")
        finally:
            process.terminate()


def answers(client):
    with suppress(httpx.ConnectError):
        return client.get("/healthz")


@pytest.mark.services
def test_a_user_signs_in_subscribes_and_signs_out_behind_a_tls_proxy(tmp_path):
    port = free_port()
    site = f"https://127.0.0.1:{port}"
    options = {"trust_env": False, "timeout": TIMEOUT_S, "headers": {"Origin": site}}
    with (
        running_service(tmp_path, allowed_hosts=site) as server,
        nginx(tmp_path, port, server.url) as trust,
        httpx.Client(base_url=site, verify=trust, **options) as browser,
    ):
        add_user(server, "admin", "ann")
        wait_until(lambda: answers(browser))
        assert browser.get("/v1/plates").status_code == 401
        offer, claimed = {"name": "ann", "password": PASSWORD}, {"X-Forwarded-For": "192.0.2.9"}
        reply = browser.post("/v1/session", json=offer, headers=claimed).raise_for_status()
        assert {"Secure", "HttpOnly"} <= set(reply.headers["set-cookie"].split("; "))
        assert browser.get("/v1/audit").json()["items"][0]["address"] == "127.0.0.1"
        other_site = {"Origin": "https://other.example"}
        assert browser.get("/v1/plates", headers=other_site).status_code == 403

        cookie = {"Cookie": f"{COOKIE}={browser.cookies[COOKIE]}"}
        url = f"wss://127.0.0.1:{port}/v1/plates/live"
        with connect(url, ssl=trust, origin=site, additional_headers=cookie, proxy=None) as socket:
            id = server.record()
            assert [receive(socket)["plate"]["id"] for _ in ("seen", "left")] == [id, id]
            browser.delete("/v1/session").raise_for_status()
            with pytest.raises(ConnectionClosedError, match="access has ended"):
                receive(socket)
        assert browser.get("/v1/plates", headers=cookie).status_code == 401
