from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime
from uuid import uuid4

import pytest

from platewatch.app.lists.changes import compare
from platewatch.app.lists.entries import Entry
from platewatch.app.lists.errors import ListChangedError
from platewatch.app.lists.hours import WeeklyHours
from platewatch.app.passes.records import Facet
from platewatch.app.storage.errors import NameTakenError, NoSuchListError
from platewatch.app.storage.names import Named


def plates(listed):
    return [item.entry.plate for item in listed]


def test_a_list_has_one_name_in_any_case_and_takes_its_entries_with_it(store):
    made = store.lists.create("Gäste")
    with pytest.raises(NameTakenError, match="Gäste"):
        store.lists.create("GÄSTE")
    assert store.lists.add("gäste", Entry("A1")).list == "Gäste"
    assert store.lists.all() == [store.lists.get("GÄSTE")] == [replace(made, entries=1, revision=1)]
    assert store.lists.delete("gäste")
    assert store.lists.entries_with_keys(["A1"]) == store.lists.all() == []
    with pytest.raises(NoSuchListError):
        store.lists.add("Gäste", Entry("A1"))


def test_an_entry_is_kept_whole_and_changed_only_through_its_own_list(store):
    store.lists.create("a")
    store.lists.create("b")
    times = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, tzinfo=UTC)
    added = store.lists.add(
        "a", Entry("AO1", "Ünal 100%", *times, ("gate",), WeeklyHours.parse(["Fri"]), 3, "AO 1")
    )
    assert store.lists.entries_with_keys(["A01"]) == [added]
    assert store.lists.entries("a", "üNAL") == store.lists.entries("a", "o-i") == [added]
    assert store.lists.entries("a", "_") == []
    assert store.lists.update("b", added.id, Entry("B2")) is None
    assert not store.lists.remove("b", added.id) and not store.lists.remove("a", 2**70)
    assert [store.lists.update("a", added.id, Entry("B2"))] == store.lists.entries("a")
    assert store.lists.remove("a", added.id)
    assert store.lists.add("a", Entry("C3")).id > added.id


def test_an_import_replaces_the_same_plates_or_all(store, monkeypatch):
    monkeypatch.setattr("platewatch.app.storage.lists.imports.BATCH_ENTRIES", 2)
    monkeypatch.setattr("platewatch.app.storage.database.base.PAGE_ROWS", 2)
    store.lists.create("a")
    store.lists.put("a", map(Entry, ["AO", "B", "C", "D"]), replace_all=False)
    store.lists.put("a", map(Entry, ["A0", "A0", "C", "D"]), replace_all=False)
    assert plates(store.lists.iter_entries("a")) == ["A0", "B", "C", "D", "A0"]
    newest = store.lists.entries("a", limit=2)
    assert plates(store.lists.entries("a", limit=9, after_id=newest[-1].id)) == ["C", "B", "A0"]
    store.lists.put("a", [Entry("E")], replace_all=True)
    assert plates(store.lists.iter_entries("a")) == ["E"]


def test_entries_follow_a_renamed_or_replaced_camera(store):
    store.lists.create("a")
    store.names.note(Facet.CAMERA, [Named("1", "gate")])
    store.lists.put("a", [Entry("A", cameras=("Gate", "yard")), Entry("B")], replace_all=True)
    store.names.note(Facet.CAMERA, [Named("1", "north"), Named("2", "gate")])
    assert [item.entry.cameras for item in store.lists.iter_entries("a")] == [("north", "yard"), ()]
    store.names.note(Facet.CAMERA, [Named("3", "North"), Named("4", "yard")])
    assert next(store.lists.iter_entries("a")).camera_keys == {"3", "4"}


def test_the_revision_shows_each_new_key_for_near_matches(store):
    store.lists.create("a")
    store.lists.add("a", Entry("A"))
    assert (store.lists.near_revision(), list(store.lists.near_keys())) == (0, [])
    store.lists.change("a", near_matches=True)
    added = store.lists.add("a", Entry("B"))
    store.lists.update("a", added.id, Entry("C"))
    store.lists.put("a", [Entry("D")], replace_all=False)
    assert (store.lists.near_revision(), sorted(store.lists.near_keys())) == (4, ["A", "C", "D"])


def test_an_import_that_fails_changes_nothing_and_the_next_one_works(store):
    def entries():
        yield Entry("B")
        raise ValueError

    store.lists.create("a")
    store.lists.add("a", Entry("A"))
    with pytest.raises(ValueError):
        store.lists.put("a", entries(), replace_all=True)
    with pytest.raises(NoSuchListError):
        store.lists.put("b", [Entry("B")], replace_all=True)
    store.lists.put("a", [], replace_all=False)
    assert plates(store.lists.iter_entries("a")) == ["A"]


def test_uses_are_spent_once_each_however_many_ask_at_once(store):
    store.lists.create("a")
    listed, passes = store.lists.add("a", Entry("A", uses=3)), [uuid4() for _ in range(8)]
    with ThreadPoolExecutor(4) as pool:
        refusals = list(pool.map(store.lists.spend_use, [listed.id] * 16, passes * 2))
    assert (refusals.count(None), refusals[:8]) == (6, refusals[8:])
    assert store.lists.entry("a", listed.id).entry.used == 3


def test_undoing_an_import_keeps_other_edits_and_spent_uses(store):
    lists = store.lists
    for name in "ab":
        lists.create(name)
    lists.put("a", [Entry("A", uses=2), Entry("B"), Entry("C"), Entry("D")], replace_all=True)
    lists.put("a", [*(Entry(plate, "new", uses=2) for plate in "ABC"), Entry("E")], True)
    lists.put("b", [Entry("X")], replace_all=True)
    a, b, c, _ = lists.iter_entries("a")
    lists.spend_use(a.id, uuid4())
    lists.update("a", b.id, Entry("B", "edited"))
    lists.remove("a", c.id)
    lists.add("a", Entry("F"))
    assert [lists.undo_import("a"), lists.undo_import("a")] == [True, False]
    kept = [(e.entry.plate, e.entry.label, e.entry.used) for e in lists.iter_entries("a")]
    assert kept == [("A", "", 1), ("B", "edited", 0), ("D", "", 0), ("F", "", 0)]
    assert plates(lists.iter_entries("b")) == ["X"]


def test_changes_to_a_list_that_was_edited_meanwhile_are_refused(store):
    as_it_was = store.lists.create("a")
    store.lists.add("a", Entry("A"))
    with pytest.raises(ListChangedError):
        store.lists.apply(as_it_was, compare([], [Entry("B")], replace_all=True))
    assert plates(store.lists.iter_entries("a")) == ["A"]
