import io
from zipfile import ZipFile

import pytest

from platewatch.app.stills.images import read_image
from platewatch.pipeline.labels import read_labelled_images
from tests.support.server import receive, running_service


@pytest.fixture
def server(tmp_path):
    with running_service(tmp_path) as server:
        yield server


def correct(server, id, text):
    return server.http.patch(f"/v1/plates/{id}", json={"text": text})


def test_a_correction_keeps_the_original_and_tells_only_those_who_ask(server):
    server.http.post("/v1/lists", json={"name": "residents"})
    server.http.post("/v1/lists/residents/entries", json={"plate": "AB12CDF"})
    id = server.record("AB12CDE")
    seq = server.get("/v1/plates")["seq"]
    correct(server, id, "XX1")
    correct(server, id, "ab-12 cdf")
    page = server.get("/v1/plates", text="AB12CDF", list="residents")
    assert [(p["text"], p["original_text"]) for p in page["items"]] == [("AB12CDF", "AB12CDE")]
    server.record("NEXT")
    with (
        server.subscribe(f"after={seq}") as usual,
        server.subscribe(f"after={seq}&type=corrected") as asking,
    ):
        assert receive(usual)["plate"]["text"] == "NEXT"
        assert [receive(asking)["plate"]["text"] for _ in range(2)] == ["XX1", "AB12CDF"]
    undone = correct(server, id, "AB12CDE").json()
    assert (undone["original_text"], undone["lists"]) == (None, [])
    assert correct(server, id, " - ").status_code == 422


def test_corrections_export_as_a_labelled_folder(server, tmp_path):
    server.record("XY99ZZZ")
    correct(server, server.record("AB12CDE"), "湘A12345")
    ZipFile(io.BytesIO(server.http.get("/v1/corrections.zip").content)).extractall(tmp_path / "out")
    (image,) = read_labelled_images(tmp_path / "out")
    assert [(p.text, p.box) for p in image.plates] == [("湘A12345", (310, 402, 128, 28))]
    assert read_image(image.path).shape == (576, 720, 3)
