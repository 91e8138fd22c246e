"""Finds the lists that a pass is on, and says why it is not on others that have its plate."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol
from uuid import UUID

from platewatch.app.clock import Clock
from platewatch.app.lists.entries import (
    Entry,
    ListedEntry,
    ListKind,
    Match,
    Miss,
    MissReason,
    Verdict,
)
from platewatch.app.lists.spellings import Spellings
from platewatch.pipeline.alphabet import fold_twins
from platewatch.pipeline.formats.catalogue import Formats
from platewatch.pipeline.plate import Plate


class PassToMatch(Protocol):
    """What matching needs of a stored pass."""

    @property
    def id(self) -> UUID: ...
    @property
    def plate(self) -> Plate: ...
    @property
    def camera(self) -> str: ...
    @property
    def camera_id(self) -> str: ...
    @property
    def last_seen(self) -> datetime: ...


class EntrySource(Protocol):
    def entries_with_keys(self, keys: Collection[str]) -> list[ListedEntry]: ...

    def near_keys(self) -> Iterable[str]:
        """The keys of all entries of the lists that take near matches."""

    def near_revision(self) -> int:
        """A number that changes whenever `near_keys` gains a key."""

    def spend_use(self, entry_id: int, pass_id: UUID) -> MissReason | None:
        """Once for a pass, however often it is called. Returns why that was not possible."""


@dataclass(frozen=True, slots=True)
class _NearIndex:
    revision: int | None = None
    keys: frozenset[str] = frozenset()
    characters: frozenset[str] = frozenset()

    def keys_around(self, key: str) -> list[str]:
        """The key itself, and then the listed ones that are one character off."""
        return [key, *sorted(self.keys.intersection(_one_edit_away(key, self.characters)) - {key})]


class Matcher:
    """Entries are looked up in the store for each pass, so an edit counts at once in all processes.

    Memory holds only the keys worth asking for among a plate's hundreds of neighbours.
    """

    def __init__(
        self, source: EntrySource, clock: Clock | None = None, own_formats: Formats | None = None
    ) -> None:
        self._source = source
        self._clock = clock
        self._spellings = Spellings(own_formats)
        self._near = _NearIndex()

    def judge(
        self, pass_: PassToMatch, *, at: datetime | None = None, spend: bool = True
    ) -> Verdict:
        """As of `at`, or else when it was last seen. A match spends a use, unless told not to."""
        return self.judge_all([pass_], at=at, spend=spend)[0]

    def judge_all(
        self, passes: Sequence[PassToMatch], *, at: datetime | None = None, spend: bool = True
    ) -> list[Verdict]:
        """As `judge` for each, with no more look-ups than for one."""
        near = self.refresh()
        wanted = [near.keys_around(fold_twins(pass_.plate.text)) for pass_ in passes]
        by_key: defaultdict[str, list[ListedEntry]] = defaultdict(list)
        for listed in self._source.entries_with_keys(set().union(*wanted)):
            by_key[listed.entry.key].append(listed)
        return [
            self._verdict(pass_, [each for key in keys for each in by_key[key]], at, spend)
            for keys, pass_ in zip(wanted, passes, strict=True)
        ]

    def refresh(self) -> _NearIndex:
        """Catch up with edits. Calling this after one saves the next pass the wait."""
        revision = self._source.near_revision()
        if revision != self._near.revision:
            keys = frozenset(self._source.near_keys())
            self._near = _NearIndex(revision, keys, frozenset("".join(keys)))
        return self._near

    def _verdict(
        self, pass_: PassToMatch, entries: list[ListedEntry], at: datetime | None, spend: bool
    ) -> Verdict:
        read = pass_.plate.candidates[0]
        exact = {each.id: self._spellings.may_be_same(read, each.entry) for each in entries}
        key, is_blocked = fold_twins(read.text), False
        matches: dict[str, Match] = {}
        misses: list[Miss] = []
        for listed in sorted(entries, key=lambda each: _turn(each, exact[each.id], pass_.id)):
            is_alike = listed.entry.key == key
            if listed.list_id in matches or not (is_alike or listed.near_matches):
                continue
            reason = self._limit(listed, pass_, at or pass_.last_seen)
            if not (exact[listed.id] or listed.near_matches):
                reason = MissReason.LOOK_ALIKE
            elif is_blocked and listed.kind == ListKind.ALLOW:
                reason = MissReason.BLOCKED
            elif not reason and spend and _costs_a_use(listed, pass_.id):
                reason = self._source.spend_use(listed.id, pass_.id)
            told = listed.list, listed.entry.plate, listed.entry.label
            if not reason:
                match = Match(*told, exact[listed.id], listed.list_id, listed.kind, listed.id)
                matches[listed.list_id] = match
                is_blocked |= listed.kind == ListKind.BLOCK
            elif is_alike:
                misses.append(Miss(*told, reason, listed.list_id, listed.kind))
        return _one_for_each_list(matches, misses)

    def _limit(self, listed: ListedEntry, pass_: PassToMatch, at: datetime) -> MissReason | None:
        """The limit of the entry's own that keeps it from matching."""
        entry, cameras = listed.entry, listed.camera_keys
        if cameras and cameras.isdisjoint((pass_.camera_id, pass_.camera.casefold())):
            return MissReason.OTHER_CAMERA
        if _costs_a_use(listed, pass_.id) and entry.used >= (entry.uses or 0):
            return MissReason.USED_UP
        is_timed = entry.valid_from or entry.valid_until or entry.hours
        if is_timed and self._clock and self._clock.problem:
            return None if listed.kind == ListKind.BLOCK else MissReason.CLOCK_WRONG
        return _time_limit(entry, at.replace(microsecond=0))


def _time_limit(entry: Entry, at: datetime) -> MissReason | None:
    if entry.valid_from and at < entry.valid_from:
        return MissReason.NOT_YET_VALID
    if entry.valid_until and at > entry.valid_until:
        return MissReason.EXPIRED
    return MissReason.OUTSIDE_HOURS if entry.hours and not entry.hours.includes(at) else None


def _costs_a_use(listed: ListedEntry, pass_id: UUID) -> bool:
    return listed.entry.uses is not None and pass_id not in listed.used_by


def _turn(listed: ListedEntry, is_exact: bool, pass_id: UUID) -> tuple[bool, bool, bool]:
    """Block lists go first. On one list, so do exact entries, and then those that are free."""
    return listed.kind != ListKind.BLOCK, not is_exact, _costs_a_use(listed, pass_id)


def _one_for_each_list(matches: dict[str, Match], misses: list[Miss]) -> Verdict:
    best: dict[str, Miss] = {}
    for miss in sorted(misses, key=lambda miss: list(MissReason).index(miss.reason)):
        if miss.list_id not in matches:
            best.setdefault(miss.list_id, miss)
    return Verdict(
        tuple(sorted(matches.values(), key=lambda match: match.list)),
        tuple(sorted(best.values(), key=lambda miss: miss.list)),
    )


def _one_edit_away(key: str, characters: Collection[str]) -> Iterator[str]:
    for cut in range(len(key) + 1):
        head, tail, rest = key[:cut], key[cut:], key[cut + 1 :]
        yield head + rest
        for character in characters:
            yield f"{head}{character}{rest}"
            yield f"{head}{character}{tail}"
