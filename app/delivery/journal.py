"""Writes down what came of each decision, in batches, and never in a sender's way."""

import logging
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from uuid import UUID

from platewatch.app.rules.decisions import Decision, Outcome
from platewatch.app.rules.index import Job
from platewatch.app.storage.decisions import Decisions
from platewatch.app.storage.errors import StoreError

BATCH_PAUSE_S = 0.05
RETRY_S = 1
MAX_UNWRITTEN = 10_000
WAIT_FOR_A_PASS = timedelta(days=7)
"""A pass that found the disk full is stored later. One that was deleted never is."""

logger = logging.getLogger(__name__)


class Journal:
    """Until it is written, a decision is kept here, where pauses and queues still see it."""

    def __init__(self, decisions: Decisions) -> None:
        self._decisions = decisions
        self._unwritten: dict[UUID, Job] = {}
        self._has_dropped = False
        self._lock = threading.Lock()
        self._writing = threading.Lock()
        self._has_news = threading.Event()
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="rules-journal", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self, timeout_s: float) -> None:
        self._stopped.set()
        self._has_news.set()
        self._thread.join(timeout_s)

    def note(self, job: Job) -> None:
        if job.event.seq is None and _leaves_no_record(job):
            return
        with self._lock:
            self._unwritten[job.decision.id] = job
            if len(self._unwritten) > MAX_UNWRITTEN:
                del self._unwritten[next(iter(self._unwritten))]
                if not self._has_dropped:
                    logger.warning("The rules' oldest decisions are lost: they can't be stored")
                self._has_dropped = True
        self._has_news.set()

    def unwritten(self) -> list[Decision]:
        with self._lock:
            return [job.decision for job in self._unwritten.values()]

    def flush(self) -> None:
        """What can't be written now is tried again later."""
        with self._writing, suppress(StoreError):
            with self._lock:
                jobs = list(self._unwritten.values())
            if not jobs:
                return
            stored = self._decisions.save(
                changed=[job.decision for job in jobs if not _leaves_no_record(job)],
                forgotten=[job.decision.id for job in jobs if _leaves_no_record(job)],
            )
            with self._lock:
                for job in jobs:
                    is_settled = job.decision.id in stored or not _waits_for_its_pass(job.decision)
                    if is_settled and self._unwritten.get(job.decision.id) is job:
                        del self._unwritten[job.decision.id]

    def _run(self) -> None:
        while not self._stopped.is_set():
            self._has_news.wait(RETRY_S if self._unwritten else None)
            self._has_news.clear()
            self.flush()
            self._stopped.wait(BATCH_PAUSE_S)
        self.flush()


def _leaves_no_record(job: Job) -> bool:
    """An archive in the settings gets every event, and would only clutter each pass."""
    is_archive = job.active.is_from_settings and not job.active.rule.is_command
    return is_archive and job.decision.outcome in (Outcome.DONE, Outcome.SKIPPED)


def _waits_for_its_pass(decision: Decision) -> bool:
    return decision.seq is None and datetime.now(UTC) - decision.at < WAIT_FOR_A_PASS
