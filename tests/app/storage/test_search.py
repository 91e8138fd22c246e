import random
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatchcase

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from platewatch.app.lists.entries import Entry, Match
from platewatch.app.passes.filter import PassFilter
from platewatch.app.storage.errors import SearchError
from platewatch.app.storage.search import index, matching
from platewatch.app.storage.search.query import Cursor
from platewatch.pipeline.alphabet import fold_twins
from tests.support.passes import left, plate, record, seen

START = datetime(2026, 3, 1, tzinfo=UTC)
SYMBOLS = "AB0O1京"
CONFIDENCES = [0.3, 0.57, 0.9, 0.98996, 0.99, 0.9999, 1.0]

times = st.integers(-10, 320).map(lambda minutes: START + timedelta(minutes=minutes))
filters = st.builds(
    PassFilter,
    text=st.none() | st.text(SYMBOLS + "*?", min_size=1, max_size=5),
    fuzzy=st.booleans(),
    cameras=st.sampled_from([(), (), ["gate"], ["yard"], ["absent"], ["GATE", "absent", "Yard"]]),
    since=st.none() | times,
    until=st.none() | times,
    min_confidence=st.none() | st.sampled_from(CONFIDENCES) | st.floats(0, 1),
    lists=st.sampled_from([(), (), (), ["staff"], ["STAFF"], ["sta"], ["%"]]),
    label=st.sampled_from([None, None, None, "flat", "4, FLAT", "fla", "%"]),
    reviews=st.sampled_from([(), (), (), ["doubtful"], ["corrected", "confirmed"]]),
)


def texts(store, **filter):
    return [pass_.plate.text for pass_ in store.passes.stream(PassFilter(**filter))]


def fill_untidily(store):
    """Passes out of order and at equal times, changed and deleted after they were indexed."""
    rng = random.Random(0)

    def text():
        return "".join(rng.choices(SYMBOLS, k=rng.choice([1, 2, 3, 3, 4, 4, 5, 14])))

    store.lists.create("Staff")
    store.lists.put(
        "Staff",
        [Entry(text(), rng.choice(["Flat 4", "Flat 5", ""])) for _ in range(20)],
        replace_all=True,
    )
    minutes = [minute + rng.choice([0, 0, 0, 0, 1, -3, -90]) for minute in range(300)]
    messages = [
        seen(text(), rng.choice(["gate", "Yard"]), START.timestamp() + 60 * minute, confidence)
        for minute, confidence in zip(minutes, rng.choices(CONFIDENCES, k=300), strict=True)
    ]
    record(store, *messages)
    store.maintenance.tidy()
    record(store, *(left(message, plate=plate(text(), 0.7)) for message in messages[::7]))
    for message in messages[::41]:
        store.passes.correct(message.pass_.id, text(), (Match("Staff", "A", "", True),))
    for message in messages[::53]:
        store.passes.delete(message.pass_.id)
    return list(store.passes.stream(PassFilter()))


def spelled(key, pattern, fuzzy):
    if not fuzzy:
        return fnmatchcase(key, pattern)
    if not set(pattern) & set("*?"):
        return Levenshtein.distance(key, pattern) <= 1
    cuts = range(len(key) + 1)
    edits = [key[:n] + s + key[n + gone :] for n in cuts for gone in (0, 1) for s in ["", *SYMBOLS]]
    return any(fnmatchcase(edit, pattern) for edit in edits)


def meets(pass_, filter):
    label_words = " ".join(match.label for match in pass_.lists).lower().split()
    return (
        (not filter.cameras or pass_.camera.lower() in map(str.lower, filter.cameras))
        and (filter.since or pass_.first_seen) <= pass_.first_seen
        and (filter.until is None or pass_.first_seen < filter.until)
        and round(pass_.plate.confidence, 4) >= round(filter.min_confidence or 0, 10)
        and (not filter.lists or filter.lists[0].lower() in [m.list.lower() for m in pass_.lists])
        and (not filter.label or set(filter.label.lower().split(", ")) <= set(label_words))
        and (not filter.reviews or pass_.review in filter.reviews)
        and (not filter.text or spelled(fold_twins(pass_.plate.text), filter.pattern, filter.fuzzy))
    )


def test_pages_of_any_filter_hold_each_matching_pass_once_newest_first(small_index, store):
    everything = fill_untidily(store)
    assert len(everything) == 294
    assert everything == sorted(everything, key=lambda pass_: pass_.first_seen, reverse=True)

    @examples(max_examples=120)
    @given(filters, st.sampled_from([7, 40, 500]))
    def check(filter, limit):
        pages = [store.passes.search(filter, limit)]
        while pages[-1].next:
            pages.append(store.passes.search(filter, limit, pages[-1].next))
        expected = [pass_.id for pass_ in everything if meets(pass_, filter)]
        assert [pass_.id for page in pages for pass_ in page.items] == expected
        assert [pass_.id for pass_ in everything if filter.admits(pass_)] == expected
        assert len(pages) == max(1, -(-len(expected) // limit))

    check()


def test_the_index_names_no_more_candidates_than_match(small_index, store):
    """SQL would hide extra ones, and only a large store would show them, as slowness."""
    record(store, *(seen(f"{n:b}".replace("1", "A"), confidence=n / 64) for n in range(64)))
    store.maintenance.tidy()

    @given(st.text("A0*?", min_size=1, max_size=7), st.booleans(), st.floats(0, 1))
    def check(text, fuzzy, min_confidence):
        filter = PassFilter(text=text, fuzzy=fuzzy, min_confidence=min_confidence)
        with store.database.read() as connection:
            bitmaps = index.load(connection, 0, matching.needed_terms(filter))
        named = np.unpackbits(matching.candidates(filter, bitmaps)).sum()
        assert named == len(store.passes.search(filter, 64).items)

    check()


def test_hourly_counts_agree_with_the_search(small_index, store):
    everything = fill_untidily(store)
    for fields in [{}, {"cameras": "gate"}, {"text": "*A*", "lists": "staff"}]:
        filter = PassFilter(since=START, until=START + timedelta(hours=4.5), **fields)
        hours = [
            (p.first_seen - START) // timedelta(hours=1) for p in everything if meets(p, filter)
        ]
        assert store.passes.count(filter, timedelta(hours=1)) == [
            hours.count(hour) for hour in range(5)
        ]


def test_text_is_found_however_it_is_typed(store):
    record(store, seen("AO12CIE"), seen("A123BC77"), seen("MOAB1"))
    assert texts(store, text="a0-12 c1e") == ["AO12CIE"]
    assert texts(store, text="а123вс 77") == ["A123BC77"]
    assert texts(store, text="mö*") == ["MOAB1"]
    assert texts(store, text="A%") == texts(store, text="MOAB_") == texts(store, text="--") == []
    assert len(texts(store, text="")) == 3


def test_odd_values_find_nothing_and_raise_nothing(small_index, store):
    record(store, *(seen() for _ in range(20)))
    store.maintenance.tidy()
    assert texts(store, cameras="a\0'") == texts(store, lists="a\0\\") == []
    assert texts(store, since=datetime.max.replace(tzinfo=UTC)) == []
    for extreme in (-(2**63), 2**63 - 1):
        page = store.passes.search(
            PassFilter(cameras="gate"), 50, Cursor(extreme, extreme).encode()
        )
        assert len(page.items) == (20 if extreme > 0 else 0)


def test_new_and_deleted_passes_do_not_shift_the_next_page(store):
    record(store, *(seen(f"A{n}", time_s=1000) for n in range(4)))
    first = store.passes.search(PassFilter(), 2)
    record(store, seen("NEW"))
    store.passes.delete(first.items[-1].id)
    second = store.passes.search(PassFilter(), 2, first.next)
    assert [pass_.plate.text for pass_ in second.items] == ["A1", "A0"]


def test_an_endless_pattern_is_refused():
    with pytest.raises(ValueError, match="longer than 40"):
        PassFilter(text="A*" * 30)


@given(st.builds(Cursor, *[st.integers(-(2**63), 2**63 - 1)] * 2))
def test_a_cursor_survives_a_url(cursor):
    assert Cursor.decode(cursor.encode()) == cursor
    assert cursor.encode().replace("-", "").replace("_", "a").isalnum()


@given(st.text() | st.text("Aa0-_=", min_size=20, max_size=24))
def test_any_text_is_a_cursor_or_is_refused_plainly(text):
    try:
        cursor = Cursor.decode(text)
    except SearchError as error:
        assert "cursor" in str(error)
    else:
        assert Cursor.decode(cursor.encode()) == cursor
