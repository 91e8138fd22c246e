"""The odds that an exit belongs to an entry, and that an entry is a vehicle which is inside.

Each explanation of a read gets a weight. An entry that it matches perfectly has 1, and a vehicle
whose entry was missed has far less, unless its text is one that vehicles here are known to carry.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from platewatch.app.parking.records import HOUR_US, Status, Visit
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.plate import Plate
from platewatch.pipeline.vehicle import Vehicle

SURE = 0.9
"""An entry with this chance is paired. Raising it trades wrong pairs for a longer queue."""
WORTH_ASKING = 0.3
"""With less of a chance that any entry is its own, an exit is not queued."""
FIRM_CONFIDENCE = 0.9
"""Two reads of one text that are this sure are not paired anew for a later exit."""

LEAST_DOUBT = 0.01
"""However sure a read is, the right text may be none of its candidates."""
MISREADINGS = 70
"""That doubt is shared among about so many texts, each one character off."""
LEAST_CANDIDATE = 0.02
"""The texts around a weaker candidate are not looked up."""

MISSED_PASS = 0.02
MISSED_ENTRY_OF_KNOWN = 0.002
"""The weight of one particular known vehicle being inside, unseen."""
KNOWN_BOOST = 100
"""A text that was read at both ends of an earlier visit is so much likelier to be the right one."""
IN_SERIES = 0.1
"""Beside a known text, how common one is that a fleet could have next to a plate inside."""
UNKNOWN = 0.0005

COLOR_ODDS = {True: 3.0, False: 0.25}
TYPE_ODDS = {True: 1.1, False: 0.3}
"""By whether they agree. Light and the side that a camera sees change both, so neither decides."""
NEVER_SEEN_LEAVING = 30
"""Beside a missed entry, one that went on to show no exit of its own is so much likelier."""
GIVEN_UP_BEFORE = 0.2
REFUSED = 0.05
SHORT_STAY_US = HOUR_US
"""All stays up to this are as likely as each other."""


@dataclass(frozen=True, slots=True)
class Read:
    """A plate's possible texts with their chances, best first, and its vehicle."""

    chances: dict[str, float]
    vehicle: Vehicle

    @classmethod
    def of(cls, plate: Plate) -> Self:
        chances: dict[str, float] = {}
        rest = 1.0  # a correction is certain, and leaves nothing to the texts as they were read
        for candidate in plate.candidates:
            if (chance := min(candidate.confidence, rest)) > 0 or not chances:
                chances.setdefault(fold_twins(candidate.text), chance)
                rest -= chance
        return cls(chances, plate.vehicle or Vehicle())

    @property
    def text(self) -> str:
        return next(iter(self.chances))

    @property
    def keys(self) -> set[str]:
        """Reads that have one text in common, or two that are a character apart, share a key."""
        likely = [self.text, *(t for t, p in self.chances.items() if p >= LEAST_CANDIDATE)]
        shortened = {text[:cut] + text[cut + 1 :] for text in likely for cut in range(len(text))}
        return self.chances.keys() | shortened

    def chance(self, text: str) -> float:
        total = sum(self.chances.values())
        near = sum(p for listed, p in self.chances.items() if _one_edit_apart(listed, text))
        unlisted = max(LEAST_DOUBT, 1 - total) * near / (total or 1) / MISREADINGS
        return max(self.chances.get(text, 0), unlisted)

    def is_firmly(self, other: Self) -> bool:
        sure = min(self.chances[self.text], other.chances.get(self.text, 0))
        return sure >= FIRM_CONFIDENCE


@dataclass(frozen=True, slots=True)
class Option:
    """An entry that an exit may belong to."""

    visit: Visit
    odds: float
    """Against a missed entry alone."""
    chance: float
    """Among all the entries."""


def options(
    exit: Read, exited_us: int, entries: Sequence[tuple[Visit, Read]], known: Collection[str]
) -> list[Option]:
    """Likeliest first."""
    beside = [entry.text for _, entry in entries]
    missed = MISSED_ENTRY_OF_KNOWN * _stranger(exit, exit.chances, beside, known)
    weighed = []
    for visit, entry in entries:
        agreement, presence = _agreement(entry, exit, known), _presence(visit, exited_us)
        looks = _vehicle_odds(entry.vehicle, exit.vehicle)
        # A fleet's vehicles look alike, so there a likeness says nothing against a missed entry.
        telling_looks = min(looks, 1) if _in_one_series(entry.text, exit.text) else looks
        if weight := agreement * looks * presence / _stay_us(visit, exited_us):
            odds = agreement * telling_looks / missed
            weighed.append((visit, weight, odds, odds * presence * _hindsight(visit, exited_us)))
    total = sum(weight for _, weight, *_ in weighed)
    found = (
        Option(visit, odds, chance=1 / (total / weight + 1 / against_missed))
        for visit, weight, odds, against_missed in weighed
    )
    return sorted(found, key=lambda option: -option.chance)


def is_same_vehicle(earlier: Read, later: Read, known: Collection[str]) -> bool:
    """Whether it came again after a missed exit, which is rarer than a neighbour in its fleet."""
    others = later.chances.keys() - {earlier.text}
    another = _stranger(later, others, [earlier.text], known)
    return MISSED_PASS * _agreement(earlier, later, known) > another


def _agreement(entry: Read, exit: Read, known: Collection[str]) -> float:
    """The chance of the later read, given what the earlier one says of the plate."""
    texts = entry.chances.keys() | exit.chances.keys()
    real = [text for text in texts if text in known]

    def boost(text: str) -> float:
        is_in_series = any(_in_one_series(text, other) for other in real)
        return KNOWN_BOOST if text in known else KNOWN_BOOST * IN_SERIES if is_in_series else 1

    belief = {text: entry.chance(text) * boost(text) for text in texts}
    total = sum(belief.values()) + max(LEAST_DOUBT, 1 - sum(entry.chances.values()))
    return sum(belief[text] * exit.chance(text) for text in texts) / total


def _stranger(
    read: Read, texts: Iterable[str], beside: Sequence[str], known: Collection[str]
) -> float:
    """How well some other vehicle, with one of these texts, explains a read."""

    def commonness(text: str) -> float:
        if text in known:
            return 1
        series = IN_SERIES if any(_in_one_series(text, other) for other in beside) else 0
        return max(series, UNKNOWN, min(1, 10.0 ** (3 - len(text))))  # short plates are crowded

    return LEAST_DOUBT * UNKNOWN + sum(read.chances[text] * commonness(text) for text in texts)


def _presence(visit: Visit, exited_us: int) -> float:
    """How likely its vehicle was to be the one that left then, beside one that is just inside."""
    if visit.at_us > exited_us or visit.status == Status.REPEAT or visit.is_pinned:
        return 0
    if visit.ended_by and (visit.ended_us or 0) <= exited_us:
        return 0
    if visit.exited_us:  # which would then be a stranger's
        sooner = _stay_us(visit, visit.exited_us) / _stay_us(visit, exited_us)
        return min(1, sooner) / max(1, visit.odds)
    if visit.ending == Status.REFUSED:
        return REFUSED
    return GIVEN_UP_BEFORE if visit.ending and not _was_inside(visit, exited_us) else 1


def _hindsight(visit: Visit, exited_us: int) -> float:
    is_over = visit.ending and not visit.exit_number
    return NEVER_SEEN_LEAVING if is_over and _was_inside(visit, exited_us) else 1


def _was_inside(visit: Visit, at_us: int) -> bool:
    """For one that has ended. If it was given up and then came again, only the last is dated."""
    is_dated = visit.ending == Status.REENTERED or not visit.ended_by
    return is_dated and at_us < (visit.ended_us or 0)


def _stay_us(visit: Visit, exited_us: int) -> int:
    """Between two entries, a stay that is twice as long is half as likely to end just then."""
    return max(SHORT_STAY_US, exited_us - visit.at_us)


def _vehicle_odds(one: Vehicle, other: Vehicle) -> float:
    color = COLOR_ODDS[one.color == other.color] if one.color and other.color else 1
    return color * (TYPE_ODDS[one.type == other.type] if one.type and other.type else 1)


def _one_edit_apart(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    cut = next((i for i, character in enumerate(short) if character != long[i]), len(short))
    return one != other and short[cut + (len(short) == len(long)) :] == long[cut + 1 :]


def _in_one_series(one: str, other: str) -> bool:
    """They differ only in the last character of a run of letters or of digits."""
    if len(one) != len(other):
        return False
    places = [i for i, character in enumerate(one) if character != other[i]]
    if len(places) != 1:
        return False
    ours, theirs, following = one[places[0]], other[places[0]], one[places[0] + 1 :][:1]
    is_last = not following or following.isdigit() != ours.isdigit()
    return is_last and (ours.isdigit() == theirs.isdigit() or not following)
