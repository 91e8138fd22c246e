"""The manual's recipes, run as they are written but for their addresses."""

import json
import re
import subprocess
import sys
import tomllib

import cv2
import pytest

from platewatch.models.training.traffic import still
from tests.app.delivery.receiver import PASSWORD, Receiver
from tests.support.docs import code_blocks
from tests.support.server import running_service
from tests.support.tiers import need_program
from tests.support.waiting import free_port, wait_until

ADDRESS = "127.0.0.1:8000"


def recipe(language, marker, page="integrations.md"):
    [block] = [block for block in code_blocks(page, language) if marker in block]
    return block


def run_shell(script, server, folder):
    need_program("curl")
    script = script.replace(f"http://{ADDRESS}", server.url).replace("\n", "\necho\n")
    output = subprocess.check_output(["sh", "-ec", script], cwd=folder)
    return [json.loads(line) for line in output.splitlines()]


@pytest.mark.services
def test_curl_reads_and_searches_and_a_list_opens_the_gate(tmp_path):
    cv2.imwrite(tmp_path / "car.jpg", still("AB12CDE"))
    [gate] = tomllib.loads(recipe("toml", "residents"))["webhooks"]
    with (
        Receiver() as relay,
        running_service(tmp_path, webhooks=[gate | {"url": relay.url}]) as server,
    ):
        run_shell(recipe("sh", "/v1/lists"), server, tmp_path)
        server.record("XY99ZZZ", camera="gate")
        server.record("AB12CDE", camera="yard")
        server.record("AB12CDE", camera="gate")
        assert [request.event["seq"] for request in relay.accepted(1)] == [5]
        read, found = run_shell(recipe("sh", "/v1/recognize"), server, tmp_path)
    assert read["plates"][0]["text"] == "AB12CDE"
    assert len(found["items"]) == 2


@pytest.mark.services
def test_a_rule_opens_a_relay_behind_digest(tmp_path):
    with Receiver(login="SHA-256") as relay, running_service(tmp_path) as server:
        script = recipe("sh", "/v1/rules", "rules.md").replace("PASSWORD", PASSWORD)
        script, count = re.subn(r"(?<=@)[\d.]+", relay.origin.removeprefix("http://"), script)
        assert count == 1
        run_shell(script, server, tmp_path)
        server.record("AB12CDE")
        paths = [request.path for request in relay.accepted(2)]
    assert paths == ["/rpc/Switch.Set?id=0&on=true&toggle_after=1"] * 2


def test_the_subscriber_resumes_when_it_or_the_service_restarts(tmp_path):
    port, output = free_port(), tmp_path / "output"
    script = recipe("python", "websockets").replace(ADDRESS, f"127.0.0.1:{port}")

    def subscriber():
        with output.open("a") as file:
            return subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stdout=file)

    def record_and_wait(text):
        with running_service(tmp_path, port=port) as server:
            server.record(text)
            newest, place = str(server.service.store.log.newest_seq()), tmp_path / "last-seq"
            wait_until(lambda: place.exists() and place.read_text() == newest)

    for texts in (["ONE1", "TWO2"], ["THREE3"]):
        with subscriber() as process:
            try:
                for text in texts:
                    record_and_wait(text)
            finally:
                process.kill()
    assert output.read_text().split() == ["ONE1", "TWO2", "THREE3"]
