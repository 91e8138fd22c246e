"""When a visit with no exit is taken to be over.

No fixed time suits both a shop and an airport, so a site learns it from its own visits: it is the
age past which most of them never showed an exit.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from platewatch.app.parking.records import DAY_US, HOUR_US, SECOND_US, SiteConfig

SAMPLE_VISITS = 10_000
SETTLED_US = DAY_US
"""A younger visit with no exit says nothing yet."""
LEAST_VISITS = 100
MOST_MISSED = 0.1
"""If more than this share of visits have no exit, their vehicles are probably still there."""
PART_OF_DAY_US = 3 * HOUR_US
"""Those who come in the morning stay for longer, so each part of the day learns for itself."""
SHORTEST_US = 2 * HOUR_US
UNLEARNT_US = 7 * DAY_US
PAST_THE_LIMIT_US = HOUR_US

Past = tuple[int, int | None]
"""When a visit began, and how long it took if it has an exit."""


@dataclass(frozen=True, slots=True)
class Expiry:
    by_part: dict[int, int]
    usual_us: int = UNLEARNT_US
    longest_us: int = UNLEARNT_US

    @classmethod
    def learn(cls, visits: Sequence[Past]) -> Self:
        longest_us = max([UNLEARNT_US, *(2 * stay_us for _, stay_us in visits if stay_us)])
        parts = defaultdict(list)
        for entered_us, stay_us in visits:
            parts[_part(entered_us)].append(stay_us)
        learnt = {part: age_us for part, stays in parts.items() if (age_us := _stale_us(stays))}
        return cls(learnt, _stale_us([stay for _, stay in visits]) or longest_us, longest_us)

    def after_us(self, site: SiteConfig, entered_us: int, is_exempt: bool = False) -> int:
        if is_exempt:  # their stays are not like the others'
            return max(self.longest_us, _bounded(site, 0))
        return _bounded(site, self.by_part.get(_part(entered_us), self.usual_us))

    def soonest_us(self, site: SiteConfig) -> int:
        return _bounded(site, min([self.usual_us, *self.by_part.values()]))


def _bounded(site: SiteConfig, learnt_us: int) -> int:
    if site.expire_after_s:
        return round(site.expire_after_s * SECOND_US)
    return max(learnt_us, (site.limit_us or 0) + PAST_THE_LIMIT_US)


def _part(time_us: int) -> int:
    return time_us % DAY_US // PART_OF_DAY_US


def _stale_us(stays: Sequence[int | None]) -> int | None:
    """The stay that only as many exceeded as had no exit at all."""
    missed = stays.count(None)
    if len(stays) < LEAST_VISITS or not 0 < missed <= MOST_MISSED * len(stays):
        return None
    return max(SHORTEST_US, sorted(stay for stay in stays if stay is not None)[-missed])
