"""Works out what a file's entries would change on a list."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from platewatch.app.lists.entries import Entry, ListedEntry


@dataclass(frozen=True, slots=True)
class Changes:
    added: list[Entry] = field(default_factory=list)
    changed: list[tuple[ListedEntry, Entry]] = field(default_factory=list)
    """Each as it is, and as it shall be."""
    removed: list[ListedEntry] = field(default_factory=list)
    unchanged: list[ListedEntry] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.added or self.changed or self.removed)


def compare(listed: Iterable[ListedEntry], entries: Iterable[Entry], replace_all: bool) -> Changes:
    """`entries` take the place of the listed ones with the same plates, or of all."""
    old: defaultdict[str, list[ListedEntry]] = defaultdict(list)
    new: defaultdict[str, list[Entry]] = defaultdict(list)
    for each in listed:
        old[each.entry.key].append(each)
    for entry in entries:
        new[entry.key].append(entry)
    changes = Changes()
    for key, alike in new.items():
        _compare_alike(old.pop(key, []), alike, replace_all, changes)
    if replace_all:
        changes.removed.extend(each for alike in old.values() for each in alike)
    return changes


def keeping(
    names: Sequence[str], listed: Iterable[ListedEntry], entries: list[Entry]
) -> list[Entry]:
    """The entries, with the named fields of the listed entry that is otherwise the same.

    If none is, one is made for each listed entry of the plate, so that no limit is lost.
    """
    if not names:
        return entries
    old: defaultdict[str, list[Entry]] = defaultdict(list)
    for each in listed:
        old[each.entry.key].append(each.entry)
    kept: list[Entry] = []
    for entry in entries:
        alike = [before for before in old.get(entry.key, ()) if entry.has_plate_of(before)]
        filled = [replace(entry, **{n: getattr(before, n) for n in names}) for before in alike]
        kept += dict.fromkeys([each for each in filled if each in alike] or filled or [entry])
    return kept


def _compare_alike(
    old: list[ListedEntry], new: list[Entry], replace_all: bool, changes: Changes
) -> None:
    """An entry that stays or is changed keeps its id, and the count of its uses."""
    others = []
    for entry in new:
        if same := next((each for each in old if each.entry == entry), None):
            old.remove(same)
            changes.unchanged.append(same)
        else:
            others.append(entry)
    for entry in others:
        if before := next((each for each in old if each.entry.has_plate_of(entry)), None):
            old.remove(before)
            changes.changed.append((before, entry))
        else:
            changes.added.append(entry)
    changes.removed.extend(
        each for each in old if replace_all or any(map(each.entry.has_plate_of, new))
    )
