"""Plates in other scripts, from a camera to a list, a search and a CSV, typed as locals do."""

import unicodedata

import pytest

from tests.app.dashboard.steps import dialog, exported_rows, open_section, plates, press, rows
from tests.support.browser import expect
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
    server.http.post("/v1/lists", json={"name": "residents"})
    server.record("AB12CDE")
    page = visit(server, "/#/lists")
    press(page, "Add plate")
    dialog(page).get_by_label("Plate").fill(listed)
    dialog(page).get_by_label("Label").fill("Flat 4")
    press(dialog(page), "Add")
    expect(rows(page)).to_contain_text("Flat 4")
    record_vehicle(server, shown)
    open_section(page, "History")
    page.get_by_label("Plate", exact=True).fill(searched)
    expect(plates(page)).to_have_text([shown])
    expect(rows(page)).to_contain_text("residents Flat 4")
    [row] = exported_rows(page)
    assert (row["text"], row["labels"]) == (shown.replace(" ", ""), "Flat 4")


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
