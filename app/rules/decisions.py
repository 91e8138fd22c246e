"""What a rule decided about an event, and what came of it."""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from enum import StrEnum
from typing import Self
from uuid import UUID, uuid4

from platewatch.app.passes.records import Event, EventKind
from platewatch.app.rules.rule import ActiveRule, blocks_of
from platewatch.app.rules.templates import listed_as
from platewatch.pipeline.alphabet import fold_twins


class Outcome(StrEnum):
    """`unconfirmed`: it was sent, with no answer. `skipped`: it was not to be sent.

    A log entry is `waiting` for its turn, `refused` and set aside, or has `halted` its target.
    """

    SENDING = "sending"
    DONE = "done"
    UNCONFIRMED = "unconfirmed"
    FAILED = "failed"
    SKIPPED = "skipped"
    WAITING = "waiting"
    REFUSED = "refused"
    HALTED = "halted"


_AT_A_GATE = {EventKind.SEEN, EventKind.LEFT, EventKind.CORRECTED, EventKind.ENTERED}
_HAS_FIRED = {Outcome.SENDING, Outcome.DONE, Outcome.UNCONFIRMED, Outcome.WAITING}
_PREFIXES = {
    Outcome.DONE: "",
    Outcome.SENDING: "being ",
    Outcome.UNCONFIRMED: "perhaps ",
    Outcome.WAITING: "not yet ",
}


@dataclass(frozen=True, slots=True)
class Decision:
    """It keeps names as they were at the time, and is deleted with its pass."""

    rule_id: str
    rule: str
    at: datetime
    """When the event happened."""
    subject: str
    """What a pause applies to: the kind of event, and its plate or else its cause."""
    verb: str
    grounds: str
    """The entries that it acted for, or who had it act."""
    outcome: Outcome
    detail: str = ""
    """The receiver's answer, or why nothing was sent."""
    pass_id: UUID | None = None
    seq: int | None = None
    id: UUID = field(default_factory=uuid4)

    @classmethod
    def to_act(cls, active: ActiveRule, event: Event) -> Self:
        rule, pass_ = active.rule, event.pass_
        cause = event.facts.get("camera") or event.facts.get("detail") or event.facts.get("id")
        return cls(
            rule_id=active.id,
            rule=rule.name,
            at=datetime.fromtimestamp(event.happened.unix_s, UTC),
            subject=f"{event.type} {fold_twins(pass_.plate.text) if pass_ else cause}"[:200],
            verb=_verb(active, event),
            grounds=listed_as(event, frozenset(map(str.casefold, rule.when.lists))),
            outcome=Outcome.SENDING if rule.is_command else Outcome.WAITING,
            pass_id=pass_.id if pass_ else None,
            seq=event.seq,
        )

    def ended(self, outcome: Outcome, detail: str) -> Self:
        return replace(self, outcome=outcome, detail=detail)

    def pauses(self, later: "Decision", pause_s: float) -> bool:
        """A try that came to nothing starts no pause."""
        is_same = (self.rule_id, self.subject) == (later.rule_id, later.subject)
        is_close = abs(later.at - self.at) < timedelta(seconds=pause_s)
        return is_same and is_close and self.outcome in _HAS_FIRED

    @property
    def summary(self) -> str:
        """Such as `opened: residents, Flat 4, relay answered 200`."""
        grounds = self.grounds if self.outcome in _PREFIXES else ""
        why = ", ".join(filter(None, (grounds, self.detail)))
        return f"{_PREFIXES.get(self.outcome, 'not ')}{self.verb}: {why}".removesuffix(": ")


def _verb(active: ActiveRule, event: Event) -> str:
    rule = active.rule
    if rule.do.notify:
        return "notified"
    is_alarm = any(rule.when.names(match.list, match.list_id) for match in blocks_of(event))
    opens = rule.is_command and event.type in _AT_A_GATE and not is_alarm
    return "opened" if opens else "sent"
