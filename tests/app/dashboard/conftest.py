import pytest

from tests.support.browser import Visit, chromium


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """Opens a page. A console error fails the test, but for failed requests where `refused`."""
    visits = []

    def open_page(server, path, *, refused=False, **options):
        opened = Visit(browser, server.url, **options)
        visits.append((opened, server.url, refused))
        opened.page.goto(path)
        return opened.page

    yield open_page
    for opened, url, refused in visits:
        opened.page.close()
        assert [e for e in opened.errors if not (refused and "failed" in e.lower())] == []
        assert [r for r in opened.requests if not r.startswith((url, "data:"))] == []
