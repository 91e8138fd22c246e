"""The Chromium on PATH, driven by Playwright and kept off the network."""

from contextlib import contextmanager

from tests.support.tiers import need_module, need_program

TIMEOUT_MS = 60_000
TIME_ZONE = "Europe/Berlin"
"""It is not UTC, and has daylight saving."""
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def expect(locator):
    return need_module("playwright.sync_api").expect(locator)


@contextmanager
def chromium():
    playwright = need_module("playwright.sync_api")
    playwright.expect.set_options(timeout=TIMEOUT_MS)
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=need_program("chromium"), args=FLAGS)
        yield browser
        browser.close()


class Visit:
    """A page that notes its console errors and its requests."""

    def __init__(self, browser, url, **options):
        defaults = {"viewport": {"width": 1280, "height": 900}, "locale": "en-GB"}
        self.page = browser.new_page(
            base_url=url, **{"timezone_id": TIME_ZONE} | defaults | options
        )
        self.page.set_default_timeout(TIMEOUT_MS)
        self.errors, self.requests = [], []
        self.page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
