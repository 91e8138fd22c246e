"""The demo's car park: who comes and goes, and its site, list and rule."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from platewatch.app.lists.entries import Entry
from platewatch.app.parking.records import Lane, SiteConfig
from platewatch.app.rules.actions import Action, HttpAction
from platewatch.app.rules.rule import Rule, When
from platewatch.app.service.service import Service
from platewatch.app.storage.names import Directory

ENTRY_CAMERA, EXIT_CAMERA = "demo-entry", "demo-exit"
SITE, LIST, RULE = "Demo car park", "Demo residents", "Open the demo's barrier"
RESIDENTS = {"AB12CDE": "Flat 1", "LK70XPT": "Flat 2", "GV19RSZ": "Flat 3"}

HEADWAY_S = 6
STAYS = (3.5, 9.5, 3.5, 5.5)
"""In headways, by turns. With these, no two vehicles leave at once."""
EVERY_NTH_STAYS_AWAY = 11
CAPACITY = 6
MAX_STAY_S = 40
EXPIRE_AFTER_S = 120


@dataclass(frozen=True, slots=True)
class Trip:
    number: int
    start_s: float
    """When it comes into a camera's view."""

    @property
    def resident(self) -> str | None:
        turn, place = divmod(self.number, len(STAYS))
        return None if place else list(RESIDENTS)[turn % len(RESIDENTS)]


def trips_near(camera: str, time_s: float) -> Iterator[Trip]:
    """All that the camera may see then, and a few more."""
    newest = int(time_s / HEADWAY_S) + 1
    for number in range(max(0, newest - 2 - int(max(STAYS))), newest + 1):
        stay = STAYS[number % len(STAYS)] if camera == EXIT_CAMERA else 0
        start_s = (number + stay) * HEADWAY_S - 1
        if (number + 1) % EVERY_NTH_STAYS_AWAY and 0 <= time_s - start_s <= 2 * HEADWAY_S:
            yield Trip(number, start_s)


class DemoCarPark:
    """Its traffic waits until it is set up, so that the first vehicle is counted too."""

    def __init__(self) -> None:
        self._is_open = False
        self._opened_s: dict[str, float] = {}

    def time_s(self, camera: str, camera_time_s: float) -> float:
        if not self._is_open:
            return -HEADWAY_S
        return camera_time_s - self._opened_s.setdefault(camera, camera_time_s)

    @contextmanager
    def opened(self, service: Service, url: str) -> Iterator[None]:
        """The service stands in for the barrier's relay, so the rule lasts only as it does."""
        store = service.store
        if not store.lists.get(LIST):
            store.lists.create(LIST)
            for plate, label in RESIDENTS.items():
                store.lists.add(LIST, Entry(plate, label))
        if not service.parking.sites.get(SITE):
            service.parking.sites.create(_site())
        store.rules.delete(RULE)
        rule = store.rules.create(_rule(url, store.names.directory()))
        self._is_open = True
        try:
            yield
        finally:
            store.rules.delete(rule.id)


def _rule(url: str, directory: Directory) -> Rule:
    own_url = url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
    relay = HttpAction(method="GET", url=f"{own_url}/healthz", verify_tls=False, success=(503,))
    when = When(cameras=(ENTRY_CAMERA,), lists=(LIST,), unless_full=True)
    return Rule(name=RULE, when=when, do=Action(http=relay)).model_copy(
        update={"when": directory.pinned(when)}
    )


def _site() -> SiteConfig:
    return SiteConfig(
        name=SITE,
        entries=(Lane(camera=ENTRY_CAMERA),),
        exits=(Lane(camera=EXIT_CAMERA),),
        capacity=CAPACITY,
        max_stay_s=MAX_STAY_S,
        exempt_lists=(LIST,),
        expire_after_s=EXPIRE_AFTER_S,
    )
