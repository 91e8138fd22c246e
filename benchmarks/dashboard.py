"""Times the History page in Chromium, with an empty cache, until its rows and chart are there.

python -m benchmarks.dashboard FOLDER [--passes 1000000]

The store is made in FOLDER on the first run, and used again on later ones.
"""

import argparse
from pathlib import Path
from statistics import median

from benchmarks.storage import history
from platewatch.app.settings.storage import StorageSettings
from tests.support.browser import Visit, chromium
from tests.support.server import serve_process

VISITS = 5
SEARCHES = {
    "No filter": "",
    "Wildcard": "text=*12C*",
    "Near match": "text=AB12CDE&fuzzy=true",
    "One camera, 30 days": "camera=gate-1&period=month",
}
MS_UNTIL_SHOWN = """() =>
  document.querySelector(".paged > *") && document.querySelector(".chart > *")
  && performance.now()"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--passes", type=int, default=1_000_000)
    arguments = parser.parse_args()
    if not (data := arguments.folder / "data").exists():
        data.mkdir(parents=True)
        history.fill(StorageSettings(data_dir=data), arguments.passes)
    with serve_process(arguments.folder) as server, chromium() as browser:
        for name, query in SEARCHES.items():
            times_ms = [_open_ms(Visit(browser, server.url), query) for _ in range(VISITS)]
            print(f"{name}: median {median(times_ms):.0f} ms, slowest {max(times_ms):.0f} ms")


def _open_ms(visit: Visit, query: str) -> float:
    visit.page.goto(f"/#/history?{query}", wait_until="commit")
    elapsed_ms: float = visit.page.wait_for_function(MS_UNTIL_SHOWN).json_value()
    visit.page.close()
    assert not visit.errors, visit.errors
    return elapsed_ms


if __name__ == "__main__":
    main()
