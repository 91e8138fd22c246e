"""What an operator does, named by what they see."""

import csv
from contextlib import contextmanager


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).first.click()


def open_section(page, name):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=name).click()
    page.get_by_role("heading", name=name, level=1).wait_for(state="attached")


def dialog(page):
    return page.get_by_role("dialog").last


def choose_file(scope, content):
    file = {"name": "plates.csv", "mimeType": "text/csv", "buffer": content}
    scope.get_by_label("CSV file").set_input_files(file)


def click_at(element, points):
    box = element.bounding_box()
    for x, y in points:
        element.click(position={"x": x * box["width"], "y": y * box["height"]})


def rows(page):
    return page.locator("tbody tr")


def plates(page):
    return page.locator("tbody .plate")


def exported_rows(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    return read_csv(download.value.path())


def read_csv(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


@contextmanager
def unanswered(page, pattern):
    """As a service that has hung. A request left hanging would be logged in some later test."""
    held, is_hung = [], True
    page.route(pattern, lambda route: held.append(route) if is_hung else route.fallback())
    yield
    is_hung = False
    for route in held:
        route.fallback()
