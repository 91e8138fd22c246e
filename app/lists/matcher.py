"""Finds the lists that a plate is on."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from platewatch.app.lists.entries import ListedEntry, Match
from platewatch.pipeline.alphabet import fold_twins

Sighting = tuple[str, str, datetime]
"""A plate's text, the camera's name and the time."""


class EntrySource(Protocol):
    def entries_with_keys(self, keys: Collection[str]) -> list[ListedEntry]: ...

    def near_keys(self) -> Iterable[str]:
        """The keys of all entries of the lists that take near matches."""

    def near_revision(self) -> int:
        """A number that changes whenever `near_keys` gains a key."""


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

    def __init__(self, source: EntrySource) -> None:
        self._source = source
        self._near = _NearIndex()

    def match(self, text: str, camera: str, at: datetime) -> tuple[Match, ...]:
        """The best entry of each list that the plate is on, by the lists' names."""
        return self.match_all([(text, camera, at)])[0]

    def match_all(self, sightings: Sequence[Sighting]) -> list[tuple[Match, ...]]:
        """As `match` for each, with no more queries than for one."""
        near = self.refresh()
        wanted = [near.keys_around(fold_twins(text)) for text, _, _ in sightings]
        by_key: defaultdict[str, list[ListedEntry]] = defaultdict(list)
        for listed in self._source.entries_with_keys(set().union(*wanted)):
            by_key[listed.entry.key].append(listed)
        return [
            _best_of_each_list((listed for key in keys for listed in by_key[key]), sighting)
            for keys, sighting in zip(wanted, sightings, strict=True)
        ]

    def refresh(self) -> _NearIndex:
        """Catch up with edits. Calling this after one saves the next pass the wait."""
        revision = self._source.near_revision()
        if revision != self._near.revision:
            keys = frozenset(self._source.near_keys())
            self._near = _NearIndex(revision, keys, frozenset("".join(keys)))
        return self._near


def _best_of_each_list(entries: Iterable[ListedEntry], sighting: Sighting) -> tuple[Match, ...]:
    """`entries` come best first."""
    text, camera, at = sighting
    best: dict[str, Match] = {}
    for listed in entries:
        entry, exact = listed.entry, listed.entry.key == fold_twins(text)
        if (exact or listed.near_matches) and entry.applies(camera, at):
            best.setdefault(listed.list, Match(listed.list, entry.plate, entry.label, exact))
    return tuple(best[name] for name in sorted(best))


def _one_edit_away(key: str, characters: Collection[str]) -> Iterator[str]:
    for cut in range(len(key) + 1):
        head, tail, rest = key[:cut], key[cut:], key[cut + 1 :]
        yield head + rest
        for character in characters:
            yield f"{head}{character}{rest}"
            yield f"{head}{character}{tail}"
