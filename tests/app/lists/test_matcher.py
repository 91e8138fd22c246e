from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from platewatch.app.lists.entries import Entry, Match
from platewatch.app.lists.fields import plate_of
from platewatch.app.lists.matcher import Matcher
from platewatch.app.settings.root import Settings
from platewatch.app.storage.store import Store

NOON = datetime(2030, 6, 1, 12, tzinfo=UTC)
SECOND = timedelta(seconds=1)


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Store(Settings(data_dir=tmp_path_factory.mktemp("data"))) as store:
        store.lists.create("gate")
        store.lists.create("watch", near_matches=True)
        yield store


def matcher_of(store, gate=(), watch=()):
    store.lists.put("gate", gate, replace_all=True)
    store.lists.put("watch", watch, replace_all=True)
    return Matcher(store.lists)


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("ab-12 cde", "AB12CDE"),
        ("4269", "4269"),
        ("0123", "0123"),
        ("OI23", "0123"),
        ("B0 1234", "BOI234"),
        ("KÖ·ÄÜ 12", "KOAU12"),
        ("а123вс 77", "A123BC77"),
        ("湘A·１２３４５", "湘A12345"),
    ],
)
def test_a_plate_matches_however_it_was_typed(store, typed, read):
    matcher = matcher_of(store, gate=[Entry(plate_of(typed), "Ann")])
    assert matcher.match(read, "gate", NOON) == (Match("gate", plate_of(typed), "Ann", True),)


@pytest.mark.parametrize("stranger", ["AB12CDF", "A812CDE", "AB12C0E", "AB12CD", "AB12CDEE"])
def test_a_stranger_one_character_off_opens_no_gate(store, stranger):
    matcher = matcher_of(store, gate=[Entry("AB12CDE")], watch=[Entry("AB12CDE")])
    assert matcher.match(stranger, "gate", NOON) == (Match("watch", "AB12CDE", "", False),)


@given(st.text("AB2湘", min_size=1, max_size=4), st.text("AB2湘", min_size=1, max_size=4))
def test_near_means_one_edit(store, listed, read):
    matches = matcher_of(store, watch=[Entry(listed)]).match(read, "gate", NOON)
    assert bool(matches) == (Levenshtein.distance(listed, read) <= 1)


@pytest.mark.parametrize("order", [1, -1])
def test_an_exact_entry_is_shown_rather_than_a_near_one(store, order):
    matcher = matcher_of(store, watch=[Entry("AB12CDF"), Entry("AB12CDE")][::order])
    assert matcher.match("AB12CDE", "gate", NOON) == (Match("watch", "AB12CDE", "", True),)


def test_an_entry_matches_only_within_its_dates_and_at_its_cameras(store):
    matcher = matcher_of(store, gate=[Entry("AB1", "", NOON, NOON + SECOND, ("North",))])
    offsets = [-0.1, 0, 1.9, 2]
    at_north = [bool(matcher.match("AB1", "north", NOON + s * SECOND)) for s in offsets]
    assert at_north == [False, True, True, False]
    assert not matcher.match("AB1", "south", NOON)


def test_plates_matched_together_keep_their_own_entries(store):
    matcher = matcher_of(store, gate=[Entry("AB1")], watch=[Entry("XY9")])
    matches = matcher.match_all([(text, "gate", NOON) for text in ("XY8", "AB2", "AB1")])
    assert [[match.plate for match in each] for each in matches] == [["XY9"], [], ["AB1"]]


def test_an_edit_by_another_process_counts_at_once(store):
    matcher = matcher_of(store)
    assert not matcher.match("AB12CDF", "gate", NOON)
    listed = store.lists.add("watch", Entry("AB12CDE"))
    assert matcher.match("AB12CDF", "gate", NOON)
    store.lists.remove("watch", listed.id)
    assert not matcher.match("AB12CDF", "gate", NOON)
