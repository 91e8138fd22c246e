"""The CPU time that a list adds to a pass, and that of its import, export and search over HTTP.

python -m benchmarks.lists [--entries 100000]
"""

import argparse
import io
import random
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from openpyxl import Workbook

from benchmarks.storage.history import random_text
from platewatch.app.lists.matcher import Matcher
from platewatch.app.passes.records import StoredPass
from tests.support.passes import seen
from tests.support.server import RunningService, running_service

URL = "/v1/lists/residents"
PASSES = 3000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=100_000)
    rng = random.Random(1)
    listed = [random_text(rng) for _ in range(parser.parse_args().entries)]
    known = rng.choices(listed, k=PASSES)
    reads = [rng.choice([text, text[:-1] + "Z", random_text(rng)]) for text in known]
    with TemporaryDirectory() as folder, running_service(Path(folder)) as server:
        server.http.post("/v1/lists", json={"name": "residents"})
        _time_routes(server, listed)
        for near_matches in (False, True):
            server.http.patch(URL, json={"near_matches": near_matches})
            _time_passes(server.service.matcher, reads, "near" if near_matches else "exact")


def _time_routes(server: RunningService, listed: list[str]) -> None:
    rows = [[text, f"Flat {n}", f"{n % 28 + 1}.3.2030"] for n, text in enumerate(listed)]
    rows.insert(0, ["Plate", "Name", "Until"])
    file, workbook = "\n".join(map(";".join, rows)), _workbook(rows)
    changed = file.replace("Flat", "Unit")

    def post(route: str, content: str | bytes = "") -> Callable[[], object]:
        return lambda: server.http.post(f"{URL}/{route}", content=content).raise_for_status()

    requests: dict[str, Callable[[], object]] = {
        "Dry run": post("import?dry_run=true", file),
        "Import": post("import", file),
        "Import with nothing new": post("import", file),
        "Import that changes all": post("import", changed),
        "Undo": post("import/undo"),
        "Import of a workbook with nothing new": post("import", workbook),
        "Export": lambda: server.http.get(f"{URL}/entries.csv").raise_for_status(),
        "First page": lambda: server.get(f"{URL}/entries"),
        "Search that finds nothing": lambda: server.get(f"{URL}/entries", search="nobody"),
        "Add one entry": lambda: server.http.post(f"{URL}/entries", json={"plate": "AB12CDE"}),
    }
    for name, request in requests.items():
        print(f"{name}: {_cpu_ms(request):.0f} ms")


def _workbook(rows: list[list[str]]) -> bytes:
    book, file = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(file)
    return file.getvalue()


def _time_passes(matcher: Matcher, reads: list[str], kind: str) -> None:
    """A pass is matched twice: when it is seen, and when it leaves."""
    passes = [StoredPass.of(seen(text).pass_, "gate", "gate") for text in reads]
    times_ms = [
        _cpu_ms(lambda pass_=pass_: [matcher.judge(pass_) for _ in range(2)]) for pass_ in passes
    ]
    median, p95 = np.percentile(times_ms, [50, 95])
    print(f"A pass, {kind} list: median {median:.2f} ms, 95th percentile {p95:.2f} ms")


def _cpu_ms(task: Callable[[], object]) -> float:
    start_s = time.process_time()
    task()
    return 1000 * (time.process_time() - start_s)


if __name__ == "__main__":
    main()
