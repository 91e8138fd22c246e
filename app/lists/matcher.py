"""Finds the lists that a plate is on."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from app.lists.entries import ListedEntry, Match
from pipeline.alphabet import fold_twins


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


class Matcher:
    """Entries are looked up in the store for each pass, so an edit counts at once in all processes.

    Memory holds only the keys worth asking for among a plate's hundreds of neighbours.
    """

    def __init__(self, source: EntrySource) -> None:
        self._source = source
        self._near = _NearIndex()

    def match(self, text: str, camera: str, at: datetime) -> tuple[Match, ...]:
        """The best entry of each list that the plate is on, by the lists' names."""
        key = fold_twins(text)
        near = self.refresh()
        keys = {key} | near.keys.intersection(_one_edit_away(key, near.characters))
        best: dict[str, Match] = {}
        for listed in self._source.entries_with_keys(keys):
            entry, exact = listed.entry, listed.entry.key == key
            eligible = (exact or listed.near_matches) and entry.applies(camera, at)
            if eligible and (exact or listed.list not in best):
                best[listed.list] = Match(listed.list, entry.plate, entry.label, exact)
        return tuple(best[name] for name in sorted(best))

    def refresh(self) -> _NearIndex:
        """Catch up with edits. Calling this after one saves the next pass the wait."""
        revision = self._source.near_revision()
        if revision != self._near.revision:
            keys = frozenset(self._source.near_keys())
            self._near = _NearIndex(revision, keys, frozenset("".join(keys)))
        return self._near


def _one_edit_away(key: str, characters: Collection[str]) -> Iterator[str]:
    for cut in range(len(key) + 1):
        head, tail, rest = key[:cut], key[cut:], key[cut + 1 :]
        yield head + rest
        for character in characters:
            yield f"{head}{character}{rest}"
            yield f"{head}{character}{tail}"
