"""The whole service, with a marker password in a database, a broker and webhooks that all fail."""

import json
from urllib.parse import quote

import pytest

from platewatch.models.training.traffic import Scene, drive_by, write_clip
from tests.app.delivery import mosquitto
from tests.app.delivery.receiver import RESET, Receiver
from tests.support import postgres
from tests.support.cli import run_platewatch
from tests.support.server import serve_process
from tests.support.waiting import free_port, wait_until

MARK = "MARKER7"
PAGES = ["/v1/cameras", "/v1/plates", "/v1/plates.csv", "/v1/lists", "/healthz", "/metrics"]

pytestmark = pytest.mark.services


def leaks(*outputs):
    secrets = [MARK, postgres.PASSWORD, mosquitto.PASSWORD]
    spellings = secrets + [quote(secret, safe="") for secret in secrets]
    return [spelling for spelling in spellings if spelling in "".join(outputs)]


def webhook(url):
    with_secrets = url.replace("://", f"://hook:{MARK}@") + f"/{MARK}?key={MARK}"
    return {"url": with_secrets, "headers": {"X-Key": MARK}}


@pytest.fixture
def clip(tmp_path):
    return write_clip(tmp_path / "gate.avi", Scene([drive_by("AB12CDE", stop_s=1)]), 4, fps=10)


def test_failing_targets_and_a_lost_database_show_no_password(tmp_path, clip):
    with (
        postgres.PostgresServer() as database,
        mosquitto.Mosquitto(tmp_path) as broker,
        Receiver(answer=500) as refusing,
        Receiver(answer=RESET) as resetting,
    ):
        not_tls, absent = refusing.url.replace("http", "https"), f"http://127.0.0.1:{free_port()}"
        urls = [refusing.url, resetting.url, f"{not_tls}/tls", absent]
        env = {
            "PLATEWATCH_LOG_LEVEL": "debug",
            "PLATEWATCH_TOKEN": f"token-{MARK}",
            "PLATEWATCH_DATABASE": database.new_database(),
            "PLATEWATCH_WEBHOOKS": json.dumps([webhook(url) for url in urls]),
            "PLATEWATCH_MQTT__URL": broker.url,
            "PLATEWATCH_MQTT__PASSWORD": f"wrong-{MARK}",
        }
        with serve_process(tmp_path, clip, env=env) as service:
            wait_until(lambda: all(t["error"] for t in service.get("/healthz")["deliveries"]), 60)
            shown = [service.http.get(page).text for page in PAGES]
            database.kill()
            wait_until(lambda: service.http.get("/healthz").status_code == 503)
            shown += [service.http.get(page).text for page in PAGES]
    assert service.output().count("fails, and is retried") == len(urls) + 1
    assert "Passes are not being stored" in service.output()
    assert leaks(*shown, service.output(), refusing.requests[0].body.decode()) == []


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("DATABASE", "postgresql://user:{mark}@127.0.0.1:{port}/plates"),
        ("MQTT__URL", "mqt://user:{mark}@127.0.0.1:{port}"),
        ("WEBHOOKS", '[{{"url": "htp://user:{mark}@127.0.0.1:{port}"}}]'),
        ("WEBHOOKS", '[{{"url": "http://user:{mark}@127.0.0.1:{port}"'),
    ],
)
def test_a_start_that_fails_shows_no_password(tmp_path, variable, value):
    env = {f"PLATEWATCH_{variable}": value.format(mark=MARK, port=free_port())}
    result = run_platewatch("serve", "--port", 0, "--data-dir", tmp_path, env=env)
    assert (bool(result.returncode), result.stderr.count("error: ")) == (True, 1)
    assert leaks(result.stdout, result.stderr) == []
