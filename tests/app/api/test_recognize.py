import io
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import cv2
import PIL.Image
import pytest

from platewatch.app.api import uploads
from platewatch.models.training.traffic import still
from tests.support.server import running_service
from tests.support.waiting import wait_until

JPEG = cv2.imencode(".jpg", still("AB12CDE"))[1].tobytes()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_service(tmp_path_factory.mktemp("recognize")) as server:
        yield server


def post(server, data, name="car.jpg"):
    return server.http.post("/v1/recognize", files={"image": (name, data)})


def start_upload(server, length):
    """Send the headers, and none of the body."""
    connection = socket.create_connection(("127.0.0.1", urlsplit(server.url).port), timeout=60)
    connection.sendall(
        b"POST /v1/recognize HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n"
        b"Content-Type: multipart/form-data; boundary=x\r\n\r\n" % length
    )
    return connection


def test_a_picture_is_read_and_nothing_is_stored(server):
    reply = post(server, JPEG, "машина.jpg").json()
    assert (reply["source"], reply["plates"][0]["text"]) == ("машина.jpg", "AB12CDE")
    assert reply["processing_ms"] > 0
    assert server.get("/v1/plates")["items"] == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"", "empty"), (b"text", "not a picture"), (JPEG[: len(JPEG) // 2], "truncated")],
    ids=["empty", "text", "half"],
)
def test_a_bad_picture_gets_its_cause(server, data, cause):
    reply = post(server, data)
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


def test_a_wrong_field_name_gets_the_right_one(server):
    reply = server.http.post("/v1/recognize", files={"file": JPEG})
    assert reply.json()["detail"][0]["loc"] == ["body", "image"]


def test_too_many_pixels_are_refused(server):
    PIL.Image.new("1", (9000, 9000)).save(file := io.BytesIO(), "PNG")
    reply = post(server, file.getvalue())
    assert reply.status_code == 413
    assert "megapixels" in reply.json()["detail"]


def test_too_many_bytes_are_refused_before_they_are_sent(server):
    with start_upload(server, uploads.MAX_UPLOAD_BYTES + 1) as connection:
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_body_of_no_stated_length_is_cut_off_at_the_limit(server):
    head = b'--x\r\nContent-Disposition: form-data; name="image"; filename="a"\r\n\r\n'
    chunks = iter([head, *[bytes(2**20)] * 33])
    headers = {"Content-Type": "multipart/form-data; boundary=x"}
    reply = server.http.post("/v1/recognize", content=chunks, headers=headers)
    assert (reply.status_code, reply.json()["detail"]) == (413, "the body is larger than 32 MiB")


def test_an_upload_that_never_ends_gives_its_place_back(server, monkeypatch):
    monkeypatch.setattr(uploads, "UPLOAD_TIMEOUT_S", 0.05)
    with start_upload(server, 1000) as connection:
        assert connection.recv(12) == b"HTTP/1.1 408"


def test_a_flood_is_refused_while_the_rest_of_the_api_answers(tmp_path, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_UPLOADS", 2)
    worker_is_free = threading.Event()
    with running_service(tmp_path) as server, ThreadPoolExecutor(3) as clients:
        server.service.pool.enqueue(worker_is_free.wait)
        try:
            replies = [clients.submit(post, server, JPEG) for _ in range(3)]
            wait_until(lambda: any(reply.done() for reply in replies))
            assert "platewatch_uploads_refused_total 1.0" in server.http.get("/metrics").text
        finally:
            worker_is_free.set()
    assert sorted(reply.result().status_code for reply in replies) == [200, 200, 429]
