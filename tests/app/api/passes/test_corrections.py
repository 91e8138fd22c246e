import io
from uuid import uuid4
from zipfile import ZipFile

import pytest

from platewatch.app.settings.storage import Retention
from platewatch.app.stills.images import read_image
from platewatch.app.storage.database.base import Scope
from platewatch.app.storage.passes.labelled import LabelledCrop, labelled_plates
from platewatch.pipeline.labels import read_labelled_images
from tests.support.passes import seen
from tests.support.server import receive, running_service
from tests.support.sightings import unread_plate_camera, wait_for_unread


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


def exported(server, folder):
    ZipFile(io.BytesIO(server.http.get("/v1/corrections.zip").content)).extractall(folder)
    return {image.plates[0].text: image for image in read_labelled_images(folder)}


def confirm(server, id, **more):
    return server.http.patch(f"/v1/plates/{id}", json={"confirmed": True} | more)


def queue(server, **query):
    return [item["text"] for item in server.get("/v1/review", **query)["items"]]


def test_corrected_and_confirmed_reads_export_as_a_labelled_folder(server, tmp_path):
    server.record("XY99ZZZ")
    correct(server, server.record("AB12CDE"), "湘A12345")
    confirm(server, server.record("LK70XPT"))
    images = exported(server, tmp_path / "out")
    assert set(images) == {"湘A12345", "LK70XPT"}
    assert [plate.box for plate in images["湘A12345"].plates] == [(310, 402, 128, 28)]
    assert read_image(images["湘A12345"].path).shape == (576, 720, 3)


def test_nothing_to_export_is_said_and_is_no_empty_zip(server):
    correct(server, server.record(pictures=None), "XX1")
    reply = server.http.get("/v1/corrections.zip")
    assert (reply.status_code, "corrected or confirmed" in reply.text) == (404, True)


def test_the_least_sure_reads_wait_first_until_someone_has_looked(server):
    confidences = {"C3": 0.8, "A1": 0.4, "SURE": 0.95, "B2": 0.6, "D4": 0.85}
    ids = {text: server.record(text, confidence=share) for text, share in confidences.items()}
    server.record("UNSEEN", confidence=0.1, pictures=None)
    server.submit(in_view := seen("MOVING", confidence=0.1))
    assert queue(server) == ["A1", "B2", "C3", "D4"]
    assert confirm(server, in_view.pass_.id).status_code == 409
    assert confirm(server, ids["A1"], text="a 1").json()["review"] == "confirmed"
    assert confirm(server, ids["B2"], text="B8").json()["review"] == "corrected"
    server.http.put(f"/v1/review/{ids['C3']}", json={"text": None})
    assert queue(server, sure=True) == ["D4", "SURE"]
    confirm(server, ids["A1"], confirmed=False)
    confirm(server, ids["B2"], text="B2", confirmed=False)
    server.http.delete(f"/v1/review/{ids['C3']}")
    assert queue(server) == ["A1", "B2", "C3", "D4"]
    assert server.http.patch(f"/v1/plates/{ids['A1']}", json={}).status_code == 422


def test_a_plate_that_made_no_pass_is_labelled_kept_and_erased(tmp_path):
    with running_service(tmp_path, cameras=[unread_plate_camera()]) as server:
        id = wait_for_unread(server)["id"]
        label = server.http.put(f"/v1/review/{id}", json={"text": "ab12 cde"})
        assert label.json() == {"text": "AB12CDE"}
        assert id not in [item["id"] for item in server.get("/v1/review")["items"]]
        assert server.get("/v1/plates")["items"] == []
    with running_service(tmp_path) as server:
        image = exported(server, tmp_path / "out")["AB12CDE"]
        (x, y, width, height), (rows, columns, _) = (
            image.plates[0].box,
            read_image(image.path).shape,
        )
        assert 0 < x < x + width < columns and 0 < y < y + height < rows
        server.http.delete("/v1/plates?text=AB12CDE")
        assert server.http.get("/v1/corrections.zip").status_code == 404


def test_retention_takes_labels_too(server):
    store, id = server.service.store, uuid4()
    store.labelled.put(LabelledCrop(id, "AB12CDE", (), b"picture"))
    store.maintenance.set_retention(Retention(keep_pictures_days=1))
    store.maintenance.tidy()
    assert store.labelled.known([id]) == {id}
    with store.database.write(Scope.PASSES) as connection:
        connection.execute(labelled_plates.update().values(labelled_us=0))
    store.maintenance.tidy()
    assert store.labelled.known([id]) == set()
