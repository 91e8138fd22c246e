"""The rules in force, the settings file's among them, each with its sender and its tally."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from urllib.parse import unquote

from pydantic import ValidationError

from platewatch.app.cameras.messages import CameraStatus
from platewatch.app.delivery.health import Tally
from platewatch.app.delivery.senders.base import Fate, Parcel, Result, Sender, tls_context
from platewatch.app.delivery.senders.broker import MqttSender
from platewatch.app.delivery.senders.http import HttpSender
from platewatch.app.delivery.senders.mqtt import Cameras, CarParks, MqttFeed
from platewatch.app.delivery.senders.notify import NotifySender
from platewatch.app.errors import UsageError
from platewatch.app.passes.filter import NAMED_FACETS
from platewatch.app.passes.records import Event, EventKind, MediaKind
from platewatch.app.rules.actions import Action, HttpAction, MqttAction
from platewatch.app.rules.index import RuleIndex
from platewatch.app.rules.rule import ActiveRule, Mode, Rule, When, first_fault
from platewatch.app.settings.delivery import (
    DeliverySettings,
    MqttConfig,
    WebhookConfig,
)
from platewatch.app.storage.errors import StoreError
from platewatch.app.storage.names import Directory
from platewatch.app.storage.store import Store

Send = Callable[[Parcel], Awaitable[Result]]

logger = logging.getLogger(__name__)


class Targets:
    """One thread calls `refresh`. Any may read the rest, which never waits for the database."""

    def __init__(
        self, settings: DeliverySettings, store: Store, cameras: Cameras, car_parks: CarParks
    ) -> None:
        """A target of the settings whose name is new starts from now, without the history."""
        self.by_id: dict[str, ActiveRule] = {}
        """Those that are enabled."""
        self.index = RuleIndex([])
        self.readers: set[str] = set()
        self.unmatched: dict[str, list[str]] = {}
        """By rule, what it refers to that is not there."""
        self.tallies: dict[str, Tally] = {}
        self._store = store
        self._cameras = cameras
        self._mqtt = settings.mqtt
        self._announced: set[str] = set()
        self._directory: Directory | None = None
        self._tls = {w.target_name: tls_context(w.ca_file) for w in settings.webhooks if w.ca_file}
        self.feed = settings.mqtt and MqttFeed(
            settings.mqtt, store, self._announced_cameras, car_parks
        )
        self.configured = _placed(list(_from_settings(settings)), store)
        self.refresh()

    def refresh(self) -> bool:
        """Whether any rule or name has changed, in any process."""
        if (directory := self._store.names.directory()) is self._directory:
            return False
        stored = [active for active in self._store.rules.all() if active.rule.enabled]
        by_id = {each.id: _widened(each, directory) for each in self.configured}
        by_id |= {active.id: active for active in stored}
        self.unmatched = {
            each.id: directory.unmatched(each.rule.when) for each in self.configured
        } | dict(_deleted_references(stored, directory))
        if self._mqtt:
            when = by_id[self._mqtt.target_name].rule.when
            self._announced = set(map(str.casefold, when.cameras + directory.spelled(when).cameras))
        self.tallies = {
            id: tally
            for id, tally in list(self.tallies.items())
            if id in by_id and id in self.by_id and by_id[id].rule.do == self.by_id[id].rule.do
        }
        self.readers = {active.reader for active in by_id.values()}
        self.by_id, self.index, self._directory = by_id, RuleIndex(by_id.values()), directory
        return True

    def tally(self, active: ActiveRule) -> Tally:
        tally = self.tallies.setdefault(active.id, Tally(active.target_name))
        tally.name = active.target_name
        return tally

    def parcel(self, active: ActiveRule, event: Event) -> Parcel:
        return Parcel(active.rule, event, partial(self._picture, event))

    @asynccontextmanager
    async def sending(self, active: ActiveRule) -> AsyncIterator[Send]:
        """Whatever goes wrong in a try becomes its result."""
        do = active.rule.do
        async with AsyncExitStack() as stack:
            sender: Sender
            if do.http:
                sender = HttpSender(do.http, active.rule.is_command, self._tls.get(active.id))
                await stack.enter_async_context(sender)
            elif do.notify:
                sender = NotifySender(do.notify)
            elif self.feed and active.is_from_settings:
                sender = self.feed
            else:
                assert do.mqtt
                sender = MqttSender(do.mqtt, self._mqtt)
            yield partial(_send, sender)

    def _picture(self, event: Event, kind: MediaKind) -> bytes | None:
        """A broken database must not hold the event itself back."""
        with suppress(StoreError):
            return self._store.passes.media(event.pass_.id, kind) if event.pass_ else None
        return None

    def _announced_cameras(self) -> Iterable[CameraStatus]:
        wanted = self._announced
        return (each for each in self._cameras() if not wanted or each.name.casefold() in wanted)


async def _send(sender: Sender, parcel: Parcel) -> Result:
    try:
        return await sender.send(parcel)
    except UsageError as error:
        return Result(Fate.FAILED, str(error))
    except Exception as error:
        logger.exception("Delivery for %s went wrong", parcel.rule.name)
        return Result(Fate.UNANSWERED, f"internal error ({type(error).__name__})")


def _from_settings(settings: DeliverySettings) -> Iterator[ActiveRule]:
    for webhook in settings.webhooks:
        yield ActiveRule(webhook.target_name, _webhook_rule(webhook), is_from_settings=True)
    if mqtt := settings.mqtt:
        changes = frozenset([EventKind.CORRECTED, EventKind.DELETED])  # of what the broker retains
        yield ActiveRule(
            mqtt.target_name, _mqtt_rule(mqtt), is_from_settings=True, also_types=changes
        )


def _webhook_rule(config: WebhookConfig) -> Rule:
    """The settings have checked it already, and know no templates."""
    url = config.url.get_secret_value()
    query = f"?{url.query}" if url.query else ""
    http = HttpAction.model_construct(
        url=f"{url.scheme}://{url.host}:{url.port}{url.path}{query}",
        headers={name: value.get_secret_value() for name, value in config.headers.items()},
        username=unquote(url.username or "") if url.username or url.password else None,
        password=url.password and unquote(url.password),
        auth="basic" if url.username or url.password else None,
        secret=config.secret and config.secret.get_secret_value(),
        pictures=config.pictures,
    )
    return Rule.model_construct(
        name=config.target_name,
        when=_when(config),
        do=Action.model_construct(http=http),
        mode=Mode(config.mode or ("command" if config.is_for_a_gate else "log")),
        max_age_s=config.max_age_s or None,
    )


def _mqtt_rule(config: MqttConfig) -> Rule:
    """Its feed decides what goes on each topic, and how old that may be."""
    do = Action(mqtt=MqttAction(topic=config.topic))
    when = _when(config)
    return Rule.model_construct(name=config.target_name, when=when, do=do, mode=Mode.LOG)


def _when(config: WebhookConfig | MqttConfig) -> When:
    # A gate that was told `left` as well would open a second time, behind the car.
    is_gate = config.lists or getattr(config, "mode", None) == Mode.COMMAND
    types = config.types or (("seen",) if is_gate else ("seen", "left"))
    given = config.model_dump(include={*NAMED_FACETS, "even_if_blocked"}, exclude_defaults=True)
    try:
        return When.model_validate(given | {"types": types})
    except ValidationError as error:
        raise UsageError(f"{config.target_name}: {first_fault(error)}") from None


def _placed(configured: list[ActiveRule], store: Store) -> list[ActiveRule]:
    places = store.rules.decisions.places([active.reader for active in configured])
    newest = store.log.newest_seq()
    with suppress(StoreError):
        for reader in {active.reader for active in configured} - places.keys():
            store.rules.decisions.start_place(reader, newest)
    return [replace(each, since_seq=places.get(each.reader, newest)) for each in configured]


def _widened(active: ActiveRule, directory: Directory) -> ActiveRule:
    when = directory.widened(active.rule.when)
    return replace(active, rule=active.rule.model_copy(update={"when": when}))


def _deleted_references(
    stored: list[ActiveRule], directory: Directory
) -> Iterator[tuple[str, list[str]]]:
    present = {named.id for holders in directory.current.values() for named in holders}
    for active in stored:
        if lines := [
            f"its {facet} {directory.name(facet, id)!r} was deleted"
            for field, facet in NAMED_FACETS.items()
            for id in getattr(active.rule.when, field)
            if id not in present
        ]:
            yield active.id, lines
