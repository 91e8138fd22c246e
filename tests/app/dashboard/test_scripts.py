"""Plates in other scripts, from a camera to a list, a search and a CSV, typed as locals do."""

import unicodedata

import cv2
import pytest

from platewatch.app.stills.images import read_image
from platewatch.models.training.traffic import Scene, parked, write_clip
from platewatch.pipeline.geometry import Box
from tests.app.dashboard.steps import dialog, exported_rows, open_section, plates, press, rows
from tests.support.browser import expect
from tests.support.rtsp import RtspServer, to_h264
from tests.support.server import running_service
from tests.support.sightings import record_vehicle

pytestmark = pytest.mark.services

FROM_THE_LEFT = """(chip) => {
  const characters = [];
  const walker = document.createTreeWalker(chip, NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); ) {
    for (let place = 0; place < node.length; place++) {
      const range = new Range();
      range.setStart(node, place);
      range.setEnd(node, place + 1);
      characters.push([range.getBoundingClientRect().x, node.data[place]]);
    }
  }
  return characters.sort(([a], [b]) => a - b).map(([, each]) => each).join("");
}"""
KOREAN = "12가 3456", "12가3456", unicodedata.normalize("NFD", "12 가 3456")
EGYPTIAN = "قطر 1234", "ق ط ر ١٢٣٤", "قطر ١٢٣٤"


@pytest.fixture
def server(tmp_path):
    with running_service(tmp_path) as server:
        yield server


@pytest.mark.parametrize(("shown", "listed", "searched"), [KOREAN, EGYPTIAN], ids=["kr", "eg"])
def test_a_plate_is_listed_matched_found_and_exported(server, visit, shown, listed, searched):
    page = put_on_a_list(server, visit, listed)
    record_vehicle(server, shown)
    find_and_export(page, searched, shown.replace(" ", ""))
    expect(plates(page)).to_have_text([shown])


@pytest.mark.real_data
@pytest.mark.parametrize(
    ("region", "picture", "text", "listed", "searched"),
    [
        ("kr", "001.jpg", "48저2939", "48저 2939", unicodedata.normalize("NFD", "48 저 2939")),
        ("eg", "004.jpg", "ابق2863", "أ ب ق ٢٨٦٣", "ابق ٢٨٦٣"),
    ],
    ids=["kr", "eg"],
)
def test_a_real_plate_comes_from_a_camera(
    real_data, tmp_path, server, visit, region, picture, text, listed, searched
):
    page = put_on_a_list(server, visit, listed)
    plate = read_image(real_data / "world" / f"{region}-crops" / "images" / picture)
    drawn = write_clip(tmp_path / "car.avi", CarWearing(plate), duration_s=1, fps=5)
    with RtspServer(tmp_path) as camera:
        source = camera.publish(to_h264(drawn, tmp_path / "car.mp4"))
        server.http.post("/v1/cameras", json={"name": "in", "source": source, "regions": [region]})
        open_section(page, "Live")
        expect(page.locator(".feed li").first).to_contain_text("residents Flat 4")
        find_and_export(page, searched, text)


class CarWearing:
    """A drawn car that stands at the gate, with a photograph for its plate."""

    def __init__(self, plate):
        scene = Scene([parked("AB12CDE")])
        self.size, self._image = scene.size, scene.frame(0)
        box = Box.around(scene.plates(0)[0][1])
        width = round(1.1 * box.width)
        height = width * plate.shape[0] // plate.shape[1]
        x, y = round(box.centre[0] - width / 2), round(box.centre[1] - height / 2)
        fitted = cv2.resize(plate, (width, height), interpolation=cv2.INTER_AREA)
        self._image[y : y + height, x : x + width] = fitted

    def frame(self, time_s):
        return self._image


def put_on_a_list(server, visit, typed):
    server.http.post("/v1/lists", json={"name": "residents"})
    server.record("AB12CDE")
    page = visit(server, "/#/lists")
    press(page, "Add plate")
    dialog(page).get_by_label("Plate").fill(typed)
    dialog(page).get_by_label("Label").fill("Flat 4")
    press(dialog(page), "Add")
    expect(rows(page)).to_contain_text("Flat 4")
    return page


def find_and_export(page, typed, text):
    open_section(page, "History")
    page.get_by_label("Plate", exact=True).fill(typed)
    expect(rows(page)).to_have_count(1)
    expect(rows(page)).to_contain_text("residents Flat 4")
    [row] = exported_rows(page)
    assert (row["text"], row["labels"]) == (text, "Flat 4")


def test_right_to_left_text_stands_in_the_plates_order(server, visit):
    printed = {  # from the left
        "قطر 1234": "1234 " + "قطر"[::-1],
        "59 و 698 38": "59 و 698 38",
        "177 تونس 2094": "177 " + "تونس"[::-1] + " 2094",
    }
    for shown in printed:
        record_vehicle(server, shown)
    page = visit(server, "/#/history")
    expect(plates(page)).to_have_count(len(printed))
    assert {c.text_content(): c.evaluate(FROM_THE_LEFT) for c in plates(page).all()} == printed
