"""A month of traffic in seconds, under retention, a change of the clocks and jumps of the clock."""

import random
import time
from datetime import UTC, datetime

from platewatch.app.passes.filter import PassFilter
from platewatch.app.storage.store import Store
from tests.support.clocks import DAY_S, HOUR_S, YEAR_S
from tests.support.passes import left, record, seen

START = datetime(2027, 10, 15, tzinfo=UTC)  # Europe's clocks go back on the 31st
KEEP_DAYS = 7
STEP_S = 6 * HOUR_S
JUMPS_S = {5: YEAR_S, 12: -HOUR_S, 19: -57 * YEAR_S, 26: 3 * DAY_S, 28: -57 * YEAR_S}
"""By day. Each is undone after 7 seconds, in which a vehicle passes."""


def live_a_month(now, settings, passes_a_step, each_day=lambda day: None):
    """The texts that are kept at its end, and those that should be."""
    now.jump(START.timestamp() - time.time())
    rng, passed_s = random.Random(0), {}
    with Store(settings.model_copy(update={"keep_days": KEEP_DAYS})) as store:

        def drive_through(count, true_s):
            arrivals = [seen(f"P{len(passed_s) + n}X{rng.randrange(99)}") for n in range(count)]
            passed_s.update((message.pass_.plate.text, true_s) for message in arrivals)
            record(store, *arrivals, *map(left, arrivals))
            store.maintenance.tidy()

        for day in range(30):
            for _ in range(DAY_S // STEP_S):
                now.wait(STEP_S)
                drive_through(passes_a_step, time.time())
            if jump_s := JUMPS_S.get(day):
                true_s = time.time()
                now.jump(jump_s)
                now.wait(7)
                drive_through(1, true_s)
                now.jump(-jump_s)
            each_day(day)
        now.wait(HOUR_S)
        store.maintenance.tidy()
        kept = {pass_.plate.text for pass_ in store.passes.stream(PassFilter())}
    return kept, {text for text, at_s in passed_s.items() if at_s > time.time() - KEEP_DAYS * DAY_S}
