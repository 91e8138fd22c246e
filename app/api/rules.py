"""Rules, what they decided, and the log entries that their receivers refused."""

from datetime import datetime
from enum import StrEnum
from itertools import islice
from typing import Annotated, Self
from uuid import UUID

from fastapi import APIRouter, Depends, HTTPException, Query
from pydantic import BaseModel, Field, ValidationError

from platewatch.app.api.access.audit import Audit
from platewatch.app.api.access.roles import ADMIN, OPERATOR, VIEWER, CallerRole, Role
from platewatch.app.api.dependencies import ServiceDep, StoreDep
from platewatch.app.api.errors import found, refusals
from platewatch.app.delivery.health import TargetHealth
from platewatch.app.delivery.senders.notify import open_service
from platewatch.app.errors import UsageError
from platewatch.app.passes.filter import NAMED_FACETS
from platewatch.app.passes.records import EventKind
from platewatch.app.rules import templates
from platewatch.app.rules.actions import Action
from platewatch.app.rules.decisions import Decision, Outcome
from platewatch.app.rules.rule import (
    ActiveRule,
    CompactWhen,
    MaxAge,
    Mode,
    Rule,
    RuleName,
    When,
    first_fault,
)
from platewatch.app.service.service import Service
from platewatch.app.settings.section import AnyCase
from platewatch.app.storage.names import Directory
from platewatch.pipeline.vehicle import Color, VehicleType, VehicleView
from platewatch.pipeline.video.passes import Direction

MAX_OFFERS = 10
_OPTIONS: dict[str, type[StrEnum]] = {
    "types": EventKind,
    "directions": Direction,
    "vehicle_types": VehicleType,
    "colors": Color,
    "views": VehicleView,
}

router = APIRouter(prefix="/v1", tags=["Rules"], dependencies=[VIEWER], responses=refusals(404))

Limit = Annotated[int, Query(ge=1, le=1000)]


class RuleShape(BaseModel, frozen=True):
    id: str
    name: str = Field(examples=["Open the gate"])
    enabled: bool
    when: CompactWhen
    kind: str = Field(description="Of its action: `http`, `mqtt` or `notify`.", examples=["http"])
    do: Action | None = Field(
        description="With `***` for each secret. Null unless an admin may change it."
    )
    mode: Mode
    max_age_s: float | None
    from_settings: bool = Field(description="A webhook of the settings file, changed only there.")
    problems: list[str]
    health: TargetHealth


class RulesShape(BaseModel, frozen=True):
    items: list[RuleShape]
    total: int = Field(description="With those past `limit`.")


class OptionsShape(BaseModel, frozen=True):
    options: dict[str, list[str]] = Field(description="What some fields of `when` can take.")
    values: tuple[str, ...] = Field(description="What templates can name.")


class RuleChange(BaseModel, frozen=True, extra="forbid"):
    """Each field that is given replaces the rule's. A secret sent back as `***` is kept."""

    name: RuleName | None = None
    enabled: bool | None = Field(default=None, examples=[False])
    when: When | None = None
    do: Action | None = None
    mode: AnyCase[Mode] | None = None
    max_age_s: MaxAge | None = None


class DecisionShape(BaseModel, frozen=True):
    """What a rule decided about an event, and what came of it."""

    rule: str = Field(description="Its name at the time.", examples=["Open the gate"])
    rule_id: str
    at: datetime
    outcome: Outcome
    summary: str = Field(examples=["opened: residents, Flat 4, relay answered 200"])
    pass_id: UUID | None
    seq: int | None = Field(description="Of the event. Null if a person ran the rule.")

    @classmethod
    def of(cls, decision: Decision) -> Self:
        return cls.model_validate(decision, from_attributes=True)


class DecisionsShape(BaseModel, frozen=True):
    items: list[DecisionShape]


class OfferShape(BaseModel, frozen=True):
    rule: str
    rule_id: str
    obstacle: str | None = Field(description="Why it would not act if the vehicle arrived now.")


class PassDecisionsShape(DecisionsShape, frozen=True):
    offers: list[OfferShape] = Field(description="The commands that an operator may run for it.")


class Run(BaseModel, frozen=True, extra="forbid"):
    pass_id: UUID | None = Field(default=None, description="The vehicle that it is run for.")


class CountShape(BaseModel, frozen=True):
    events: int


def _webhooks(service: Service) -> list[ActiveRule]:
    return [active for active in service.deliveries.configured if active.rule.do.http]


def _rule(rule: str, service: ServiceDep) -> ActiveRule:
    """By its id, or its name in any letter case."""
    named = (active for active in _webhooks(service) if active.id.casefold() == rule.casefold())
    return found(next(named, None) or service.store.rules.get(rule), "rule")


RuleDep = Annotated[ActiveRule, Depends(_rule)]


def _stored_rule(active: RuleDep) -> ActiveRule:
    if active.is_from_settings:
        raise HTTPException(409, "this webhook is in the settings file: change it there")
    return active


StoredRuleDep = Annotated[ActiveRule, Depends(_stored_rule)]


def _target(
    target: Annotated[str, Query(description="As health names it.", examples=["webhook:archive"])],
    service: ServiceDep,
) -> ActiveRule:
    named = (active for active in service.deliveries.configured if active.id == target)
    return found(
        next(named, None) or service.store.rules.get(target.removeprefix("rule:")), "target"
    )


TargetDep = Annotated[ActiveRule, Depends(_target)]


def _shape(active: ActiveRule, service: Service, names: Directory, role: Role) -> RuleShape:
    rule, health = active.rule, service.deliveries.health_of(active)
    return RuleShape(
        id=active.id,
        name=rule.name,
        enabled=rule.enabled,
        when=names.spelled(rule.when),
        kind=rule.do.kind,
        do=rule.do if role.covers(Role.ADMIN) and not active.is_from_settings else None,
        mode=Mode.COMMAND if rule.is_command else Mode.LOG,
        max_age_s=rule.max_age_s,
        from_settings=active.is_from_settings,
        problems=[*filter(None, [health.error]), *service.deliveries.unmatched(active)],
        health=health,
    )


def _audited(active: ActiveRule, service: Service) -> dict[str, object]:
    when = service.store.names.directory().spelled(active.rule.when)
    return active.rule.model_copy(update={"when": when}).model_dump(mode="json")


def _pinned(when: When, service: Service) -> When:
    """With ids for names, and its zone named, so that it means the same in every process."""
    zone = when.weekly_hours.time_zone if when.weekly_hours else when.time_zone
    return service.store.names.directory().pinned(when).changed(time_zone=zone)


def _completed(do: Action, stored: Action | None, service: Service) -> Action:
    do = do.with_secrets_of(stored)
    if do.notify:
        open_service(do.notify.url)
    if do.mqtt and not (do.mqtt.url or service.settings.mqtt):
        raise UsageError("the settings name no MQTT broker, so give this message a url")
    return do


@router.get("/rules")
def list_rules(
    service: ServiceDep,
    role: CallerRole,
    search: Annotated[str, Query(max_length=100, description="Part of a name.")] = "",
    limit: Annotated[int | None, Query(ge=1)] = None,
) -> RulesShape:
    """All rules by name, and then the settings file's webhooks."""
    names, rules = service.store.names.directory(), service.store.rules.all() + _webhooks(service)
    rules = [active for active in rules if search.casefold() in active.rule.name.casefold()]
    items = [_shape(active, service, names, role) for active in rules[:limit]]
    return RulesShape(items=items, total=len(rules))


@router.get("/rule-options")
def list_rule_options(store: StoreDep) -> OptionsShape:
    """The words and names that a rule can be made of."""
    options = {name: list(map(str, words)) for name, words in _OPTIONS.items()}
    current = store.names.directory().current
    for field, facet in NAMED_FACETS.items():
        options[field] = sorted({named.name for named in current[facet]}, key=str.casefold)
    return OptionsShape(options=options, values=templates.NAMES)


@router.post("/rules", status_code=201, dependencies=[ADMIN], responses=refusals(409))
def create_rule(new: Rule, service: ServiceDep, role: CallerRole, audit: Audit) -> RuleShape:
    """Make a rule. It acts from the next event on."""
    parts = {"when": _pinned(new.when, service), "do": _completed(new.do, None, service)}
    active = service.store.rules.create(new.model_copy(update=parts))
    audit("rule.created", new.name, after=_audited(active, service))
    return get_rule(active, service, role)


@router.get("/rules/{rule}")
def get_rule(active: RuleDep, service: ServiceDep, role: CallerRole) -> RuleShape:
    """One rule, by its name or id."""
    return _shape(active, service, service.store.names.directory(), role)


@router.patch("/rules/{rule}", dependencies=[ADMIN], responses=refusals(409))
def change_rule(
    old: StoredRuleDep, change: RuleChange, service: ServiceDep, role: CallerRole, audit: Audit
) -> RuleShape:
    """Change a rule, or turn it on or off."""
    given = {name: getattr(change, name) for name in change.model_fields_set}
    if change.when:
        given["when"] = _pinned(change.when, service)
    if change.do:
        given["do"] = _completed(change.do, old.rule.do, service)
    try:
        changed = service.store.rules.change(old.id, lambda rule: Rule(**dict(rule) | given))
    except ValidationError as error:
        raise UsageError(first_fault(error)) from None
    new = found(changed, "rule")
    audit(
        "rule.changed", new.rule.name, before=_audited(old, service), after=_audited(new, service)
    )
    return get_rule(new, service, role)


@router.delete("/rules/{rule}", status_code=204, dependencies=[ADMIN], responses=refusals(409))
def delete_rule(active: StoredRuleDep, service: ServiceDep, audit: Audit) -> None:
    """Delete a rule. Passes keep what it decided."""
    service.store.rules.delete(active.id)
    audit("rule.deleted", active.rule.name, before=_audited(active, service))


@router.post("/rules/{rule}/test", dependencies=[ADMIN], responses=refusals(502))
def test_rule(active: RuleDep, service: ServiceDep, audit: Audit) -> DecisionShape:
    """Really do its action, once, for the plate `TEST123`. Status 502 unless that succeeds."""
    decision = service.deliveries.by_hand.test(active)
    audit("rule.tested", active.rule.name, after={"outcome": decision.outcome})
    return _if_done(decision).model_copy(update={"pass_id": None})


@router.post("/rules/{rule}/run", dependencies=[OPERATOR], responses=refusals(409, 502))
def run_rule(
    active: RuleDep, service: ServiceDep, audit: Audit, run: Run | None = None
) -> DecisionShape:
    """Open a gate by hand: send a rule's command, whatever its conditions.

    Status 502 unless the relay confirms it.
    """
    if not (active.rule.enabled and active.rule.is_command):
        raise HTTPException(409, "only a command that is turned on can be run by hand")
    pass_ = found(service.store.passes.get(run.pass_id), "pass") if run and run.pass_id else None
    decision = service.deliveries.by_hand.run(active, pass_, by=audit.actor or "hand")
    told = {"outcome": decision.outcome, "pass_id": pass_ and str(pass_.id)}
    audit("gate.opened", active.rule.name, after=told)
    return _if_done(decision)


def _if_done(decision: Decision) -> DecisionShape:
    if decision.outcome != Outcome.DONE:
        raise HTTPException(502, decision.summary)
    return DecisionShape.of(decision)


@router.get("/rules/{rule}/decisions")
def list_rule_decisions(active: RuleDep, store: StoreDep, limit: Limit = 50) -> DecisionsShape:
    """A rule's latest decisions, newest first."""
    latest = store.rules.decisions.latest(active.id, limit)
    return DecisionsShape(items=list(map(DecisionShape.of, latest)))


@router.get("/plates/{id}/decisions")
def list_pass_decisions(id: UUID, service: ServiceDep) -> PassDecisionsShape:
    """What the rules decided about a pass, and why."""
    pass_ = found(service.store.passes.get(id), "pass")
    offers = sorted(service.deliveries.by_hand.offers(pass_), key=lambda o: bool(o.obstacle))
    return PassDecisionsShape(
        items=list(map(DecisionShape.of, service.store.rules.decisions.of_pass(id))),
        offers=[
            OfferShape(
                rule=offer.active.rule.name, rule_id=offer.active.id, obstacle=offer.obstacle
            )
            for offer in islice(offers, MAX_OFFERS)
        ],
    )


@router.get("/deliveries/refused")
def list_refused(active: TargetDep, store: StoreDep, limit: Limit = 100) -> DecisionsShape:
    """The events that a target refused, oldest first."""
    refused = store.rules.decisions.queued(active.id, Outcome.REFUSED, 0, limit)
    return DecisionsShape(items=[DecisionShape.of(decision) for decision, _ in refused])


@router.post("/deliveries/resend", dependencies=[ADMIN])
def resend_refused(active: TargetDep, service: ServiceDep, audit: Audit) -> CountShape:
    """Queue a target's refused events again, and go on after its 410."""
    count = CountShape(events=service.deliveries.send_again(active))
    audit("delivery.resent", active.target_name, after=count)
    return count


@router.delete("/deliveries/refused", dependencies=[ADMIN])
def discard_refused(active: TargetDep, service: ServiceDep, audit: Audit) -> CountShape:
    """Give up on a target's refused events. Their passes stay."""
    count = CountShape(events=service.deliveries.discard_refused(active))
    audit("delivery.discarded", active.target_name, after=count)
    return count
