"""The delivery loop: one thread that takes one target through the log, in order."""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import replace

from platewatch.app.delivery.health import Tally, TargetHealth
from platewatch.app.delivery.outbox import Outbox
from platewatch.app.delivery.selection import is_wanted, max_age_s
from platewatch.app.delivery.target import DeliveryError, Parcel, Target
from platewatch.app.storage.errors import StoreError
from platewatch.app.storage.store import Store

IDLE_S = 1
FIRST_PAUSE_S = 0.25
LONGEST_PAUSE_S = 30
LONGEST_PAUSE_AT_A_GATE_S = 2
GIVE_UP_AFTER_S = 24 * 3600

logger = logging.getLogger(__name__)


class DeliveryWorker:
    def __init__(self, target: Target, store: Store) -> None:
        self._target = target
        self._database = store.database
        self._outbox = Outbox(store, target.name)
        self._tally = Tally(target.name)
        self._was_sender = False
        self._first_tried: tuple[str, float] = ("", 0)
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=target.name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def ask_to_stop(self) -> None:
        self._stopping.set()

    def join(self, timeout_s: float) -> None:
        """A try that still hangs is left to time out, and its event is sent again next time."""
        self._thread.join(timeout_s)
        if self._was_sender:
            self._outbox.save()
        with suppress(StoreError):
            self._database.release_lease(self._target.name)

    def health(self) -> TargetHealth:
        return replace(self._tally.health, backlog=self._outbox.backlog if self._was_sender else 0)

    def _run(self) -> None:
        longest_s = LONGEST_PAUSE_AT_A_GATE_S if self._target.may_open_a_gate else LONGEST_PAUSE_S
        pause_s = 0.0
        while not self._stopping.wait(pause_s):
            if self._try_step():
                pause_s = 0
            else:
                self._target.close()
                pause_s = min(2 * pause_s or FIRST_PAUSE_S, longest_s)
        self._target.close()

    def _try_step(self) -> bool:
        try:
            self._step()
        except StoreError:  # the store's own health tells of it
            self._stopping.wait(IDLE_S)
        except DeliveryError as error:
            self._tally.failed(str(error))
            return False
        except Exception as error:
            logger.exception("Delivery to %s went wrong", self._target.name)
            self._tally.failed(f"internal error ({type(error).__name__})")
            return False
        return True

    def _step(self) -> None:
        if not self._is_the_sender():
            self._stopping.wait(IDLE_S)
            return
        self._outbox.checkpoint()
        parcel = self._outbox.peek(IDLE_S)
        is_reachable = self._target.tend()
        if parcel:
            self._deal_with(parcel)
            self._outbox.pop()
        elif is_reachable:
            self._tally.reached()

    def _is_the_sender(self) -> bool:
        """Of the processes on one database, the one that holds the target's lease."""
        is_sender = self._database.hold_lease(self._target.name)
        if not (is_sender and self._was_sender):
            self._target.close()
            self._outbox.catch_up()
            self._tally.start_over(is_sender)
        self._was_sender = is_sender
        return is_sender

    def _deal_with(self, parcel: Parcel) -> None:
        if not is_wanted(parcel.event, self._target.config):
            return
        if parcel.event.age_s > max_age_s(self._target.config) or self._gives_up(parcel):
            self._tally.skipped()
            return
        if not self._target.send(parcel):
            self._tally.skipped()
        self._tally.delivered()

    def _gives_up(self, parcel: Parcel) -> bool:
        """One event that a receiver never takes must not hold the others back for ever."""
        if self._first_tried[0] != parcel.id:
            self._first_tried = parcel.id, time.monotonic()
        if is_over := time.monotonic() - self._first_tried[1] > GIVE_UP_AFTER_S:
            logger.warning("Gave up sending event %s to %s", parcel.event.seq, self._target.name)
        return is_over
