import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel, SecretStr

from platewatch.app.accounts.audit import AuditEntry
from platewatch.app.accounts.identity import COMMAND_LINE
from platewatch.app.settings.cameras import CameraConfig
from platewatch.pipeline.alphabet import normalise


class Target(BaseModel):
    signing: SecretStr


class Opaque:
    def __repr__(self):
        return "marker"


def entry(state, action="rule.changed", subject=""):
    return AuditEntry.of(COMMAND_LINE, "", action, subject, after=state)


@pytest.mark.parametrize(
    "state",
    [
        Target(signing="marker"),
        Opaque(),
        CameraConfig(name="gate", source="rtsp://admin:marker@camera.invalid/1?pwd=marker"),
        {"do": [{"http": {"headers": {"X-Door": "marker"}, "body": "marker"}}]},
        {"Password": "marker", "apiKey": "marker", "key": "marker", "bot_token": ["marker"]},
        "http://relay.invalid/marker/on",
        "http://relay.invalid?pin=a@marker",
        "http://me:a/marker@relay.invalid/",
        "rtsp://me:a marker@marker@camera.invalid/",
        "tgram://marker/42",
        "see https://a.invalid and https://b.invalid/marker",
        "Bearer marker",
        {"https://hooks.invalid/marker": 1},
    ],
)
def test_no_secret_gets_in(state):
    assert "marker" not in repr(entry(state))


def test_what_is_no_secret_stays():
    state = {"url": "http://me:pw@relay.invalid:81/on", "passes": 3, "secret": None, "name": "a"}
    assert entry(state).after == state | {"url": "http://relay.invalid:81/***"}


def test_a_huge_state_is_cut_short():
    assert entry(list(range(10**5))).after[-1] == "and 99800 more"


@pytest.mark.parametrize(
    ("plate", "text", "left"),
    [
        ("AB12CDE", "ab12 cde", "[erased]"),
        ("AB12CDE", "Ann's van, AB-12-CDE (was AB12CDE).", "Ann's van, [erased] (was [erased])."),
        ("AB12CDE", "AB12CDEF and XAB12CDE", "AB12CDEF and XAB12CDE"),
        ("MAI123", "MA1123", "MA1123"),
        ("A123BC77", "а 123 вс 77", "[erased]"),
        ("12가3456", "12가 3456", "[erased]"),
        ("京A12345", "京A·12345", "[erased]"),
    ],
)
def test_erasing_takes_every_spelling_and_no_other_plate(plate, text, left):
    erased = entry({"labels": [text], "counts": {text: 1}}, subject=text).without({plate})
    assert (erased.subject, erased.after) == (left, {"labels": [left], "counts": {left: 1}})


def test_erasing_a_plate_hides_no_user():
    added = entry({"role": "admin"}, "user.created", "ann")
    assert added.without({"ANN", "ADMIN"}) == added


@given(st.text(st.characters(), max_size=12))
def test_any_text_can_be_stored_and_then_found_and_erased(text):
    searched = entry({"typed": text, "ratio": float("nan")}, subject=text)
    json.dumps([searched.subject, searched.after], ensure_ascii=False, allow_nan=False).encode()
    if plate := normalise(searched.subject):
        assert plate in searched.search_text
        assert "[erased]" in searched.without({plate}).subject
