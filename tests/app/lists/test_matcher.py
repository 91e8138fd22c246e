from dataclasses import replace
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from platewatch.app.lists.entries import Entry, ListKind, Match
from platewatch.app.lists.fields import entry_of, plate_of
from platewatch.app.lists.hours import WeeklyHours
from platewatch.app.lists.matcher import Matcher
from platewatch.app.passes.records import StoredPass
from platewatch.app.settings.root import Settings
from platewatch.app.storage.store import Store
from platewatch.pipeline.plate import Candidate
from tests.support.passes import seen

NOON = datetime(2030, 6, 1, 12, tzinfo=UTC)  # a Saturday
SECOND = timedelta(seconds=1)
FRIDAYS = WeeklyHours.parse(["Fri"], "UTC")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Store(Settings(data_dir=tmp_path_factory.mktemp("data"))) as store:
        store.lists.create("gate")
        store.lists.create("watch", near_matches=True, kind=ListKind.WATCH)
        store.lists.create("stop", kind=ListKind.BLOCK)
        yield store


def matcher_of(store, clock=None, **entries):
    for name in ("gate", "watch", "stop"):
        store.lists.put(name, entries.get(name, ()), replace_all=True)
    return Matcher(store.lists, clock)


def car(spaced, region=None, twins=(), camera="gate", at=NOON):
    pass_ = StoredPass.of(seen(time_s=at.timestamp()).pass_, camera, camera)
    read = Candidate(spaced.replace(" ", ""), 0.99, region, spaced, twins)
    return replace(pass_, as_read=replace(pass_.as_read, candidates=(read,)))


def told(verdict):
    return {m.list: "matched" for m in verdict.matches} | {m.list: m.reason for m in verdict.misses}


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("ab-12 cde", "AB12CDE"),
        ("0123", "0123"),
        ("OI23", "0123"),
        ("B0 1234", "BOI234"),
        ("KÖ·ÄÜ 12", "KOAU12"),
        ("а123вс 77", "A123BC77"),
        ("湘A·１２３４５", "湘A12345"),
        ("12 가3456", "12가 3456"),
        ("ق ط ر ١٢٣٤", "قطر 1234"),
        ("۵۹ ي ۶۹۸ ایران ۳۸", "59 ی 698 38"),
        ("1กข 234 กรุงเทพมหานคร", "1กข 234"),
        ("横浜 580 む 13-76", "横浜580 む1376"),
        ("ж 123", "Ж123"),
    ],
)
def test_a_plate_matches_however_it_was_typed(store, typed, read):
    matcher = matcher_of(store, gate=[entry_of(typed, "Ann")])
    assert matcher.judge(car(read)).matches == (Match("gate", plate_of(typed), "Ann", True),)


@pytest.mark.parametrize(
    ("typed", "read", "region"),
    [
        ("M-A 1234", "M AI 234", "de"),
        ("M-A 1234", "MAI234", "de"),
        ("MA1234", "M AI 234", "de"),
        ("M-AI 234", "M A 1234", "de"),
        ("M-A I234", "M AI 234", "de"),
        ("M-A 1234", "M AI 234", None),
        ("B-NK 4827", "BN K 4827", "de"),
        ("B-NK 4827", "BN K 4827", None),
    ],
)
def test_another_plate_that_is_spelled_alike_opens_no_gate(store, typed, read, region):
    matcher = matcher_of(store, gate=[entry_of(typed)], watch=[entry_of(typed)])
    verdict = matcher.judge(car(read, region))
    assert told(verdict) == {"gate": "look_alike", "watch": "matched"}
    assert not verdict.matches[0].exact


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("AB1O CDE", car("AB10 CDE", "gb")),
        ("0B12 CDE", car("OB12 CDE", "gb")),
        ("A B12CDE", car("AB12 CDE", "gb")),
        ("AB12C DE", car("AB12 CDE", "gb")),
        ("M-A 12O4", car("M A 1204", "de")),
        ("BNK 4827", car("B NK 4827", "de")),
        ("B-NK 4827", car("BNK4827", "de")),
        ("M-A 1234", car("MAI234", "de", twins=("MA1234",))),
        ("0123", car("O123", "a region that is gone")),
    ],
)
def test_a_twin_or_a_gap_in_doubt_still_matches(store, typed, read):
    assert told(matcher_of(store, gate=[entry_of(typed)]).judge(read)) == {"gate": "matched"}


@pytest.mark.parametrize("stranger", ["AB12CDF", "A812CDE", "AB12C0E", "AB12CD", "AB12CDEE"])
def test_a_stranger_one_character_off_opens_no_gate(store, stranger):
    verdict = matcher_of(store, gate=[Entry("AB12CDE")], watch=[Entry("AB12CDE")]).judge(
        car(stranger)
    )
    assert verdict.matches == (Match("watch", "AB12CDE", "", False, kind=ListKind.WATCH),)
    assert verdict.misses == ()


@given(st.text("AB2湘", min_size=1, max_size=4), st.text("AB2湘", min_size=1, max_size=4))
def test_near_means_one_edit(store, listed, read):
    matches = matcher_of(store, watch=[Entry(listed)]).judge(car(read)).matches
    assert bool(matches) == (Levenshtein.distance(listed, read) <= 1)


@pytest.mark.parametrize("order", [1, -1])
def test_an_exact_entry_is_shown_rather_than_a_near_one(store, order):
    matcher = matcher_of(store, watch=[Entry("AB12CDF"), Entry("AB12CDE")][::order])
    assert [match.plate for match in matcher.judge(car("AB12CDE")).matches] == ["AB12CDE"]


def test_a_blocked_plate_matches_no_allow_list_and_spends_no_use(store):
    guest = [Entry("AB1", uses=1)]
    matcher = matcher_of(store, gate=guest, watch=[Entry("AB1")], stop=[Entry("ABI")])
    expected = {"gate": "blocked", "stop": "matched", "watch": "matched"}
    assert told(matcher.judge(car("AB1"))) == expected
    matcher = matcher_of(store, gate=guest, stop=[Entry("AB1", valid_until=NOON - SECOND)])
    assert told(matcher.judge(car("AB1"))) == {"gate": "matched", "stop": "expired"}


@pytest.mark.parametrize(
    ("limits", "outcome"),
    [
        ({"valid_from": NOON, "valid_until": NOON, "cameras": ("GATE",)}, "matched"),
        ({"valid_from": NOON + SECOND}, "not_yet_valid"),
        ({"valid_until": NOON - SECOND}, "expired"),
        ({"hours": FRIDAYS}, "outside_hours"),
        ({"uses": 0}, "used_up"),
        ({"cameras": ("yard",)}, "other_camera"),
    ],
)
def test_a_listed_plate_that_does_not_match_says_why(store, limits, outcome):
    matcher = matcher_of(store, gate=[Entry("AB1", **limits)])
    assert told(matcher.judge(car("AB1", at=NOON + 0.9 * SECOND))) == {"gate": outcome}


def test_with_a_wrong_clock_a_timed_entry_opens_nothing_and_still_blocks(store):
    gate = [Entry("AB1", valid_until=NOON), Entry("AB2"), Entry("AB3")]
    clock = SimpleNamespace(problem="the clock says that the year is 1970")
    matcher = matcher_of(store, clock, gate=gate, stop=[Entry("AB3", hours=FRIDAYS)])
    verdicts = matcher.judge_all([car(text) for text in ("AB1", "AB2", "AB3")])
    assert [told(each)["gate"] for each in verdicts] == ["clock_wrong", "matched", "blocked"]


def test_a_use_is_spent_once_for_a_pass_and_not_while_a_free_entry_matches(store):
    matcher = matcher_of(store, gate=[Entry("AB4", uses=2), Entry("AB4", hours=FRIDAYS)])
    assert matcher.judge(car("AB4"), at=NOON - timedelta(days=1)).matches
    assert matcher.judge(car("AB4"), spend=False).matches
    first, second, third = (car("AB4") for _ in range(3))
    verdicts = matcher.judge_all([first, first, second, third]) + matcher.judge_all([first, third])
    assert [told(each)["gate"] == "used_up" for each in verdicts] == [0, 0, 0, 1, 0, 1]


def test_an_edit_by_another_process_counts_at_once(store):
    matcher = matcher_of(store)
    assert not matcher.judge(car("AB12CDF")).matches
    listed = store.lists.add("watch", Entry("AB12CDE"))
    assert matcher.judge(car("AB12CDF")).matches
    store.lists.remove("watch", listed.id)
    assert not matcher.judge(car("AB12CDF")).matches
