"""Run this file to write the table of docs/countries.md again."""

from pathlib import Path
from random import Random

import pytest

from platewatch.app.settings.recognition import RecognitionSettings
from platewatch.models.training.synthesis.numbers import number_in
from platewatch.pipeline.alphabet import SYMBOLS, as_typed
from platewatch.pipeline.formats.catalogue import country, country_files, select_formats
from platewatch.pipeline.formats.decoder import Decoder
from platewatch.pipeline.formats.pattern import GAP, JOIN, FormatError, expand
from tests.support.plates import reading

DOCS = Path(__file__).parents[3] / "docs" / "countries.md"
TABLE_HEAD = (
    "| Code | Name | Example | Also has formats for | Checked against |\n|---|---|---|---|---|\n"
)


def table():
    rows = []
    for each in map(country, country_files()):
        example = as_typed(number_in(each.patterns[:1], Random(each.code)).replace(JOIN, ""))
        kinds = ", ".join(list(each.formats)[1:])
        rows.append(f"| `{each.code}` | {each.name} | `{example}` | {kinds} | {each.checked} |\n")
    return TABLE_HEAD + "".join(rows)


def test_the_docs_list_every_country_file():
    assert DOCS.read_text("utf-8").endswith(table())


def test_the_shipped_formats_use_only_symbols_that_a_new_model_is_taught():
    shapes = [s for code in country_files() for p in country(code).patterns for s in expand(p)]
    assert set("".join(map("".join, shapes))) <= set(SYMBOLS + GAP)


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        *((code, code) for code in ("ca", "au", "tr", "be", "ch", "se", "us-ny", "ca-on")),
        ("uk", "gb"),
        (" UK", "gb"),
        ("USA", "us"),
        ("South Korea", "kr"),
        ("Georgia", "ge"),
        ("au-nsw", "au"),
    ],
)
def test_a_countrys_code_or_usual_name_is_not_refused(typed, code):
    assert list(select_formats([typed])) == [code]


def test_a_country_with_no_file_is_read_with_no_format():
    (only,) = Decoder(["mv"]).decode([reading("AB1C1234")])
    assert (only.text, only.region) == ("AB1C1234", None)


def test_a_group_selects_its_countries_in_any_case():
    assert {"de", "gb", "be"} <= select_formats(["EU"]).keys()
    assert "us" not in select_formats(["EU"])


def test_a_country_takes_its_states_formats_and_is_reported_as_itself():
    assert Decoder(["us"]).decode([reading("T758206C")])[0].region == "us"
    assert Decoder(["us-ny"]).decode([reading("T758206C")])[0].region == "us-ny"
    assert Decoder(["us-tx"]).decode([reading("T758206C")])[0].region is None


@pytest.mark.parametrize(("typed", "hint"), [("xx", "ru"), ("germny", "de"), ("us-nyc", "us-ny")])
def test_an_unknown_region_is_refused_with_a_hint(typed, hint):
    with pytest.raises(FormatError, match=rf"'{typed}'.*\b{hint}\b"):
        select_formats([typed])


@pytest.mark.parametrize(
    "text",
    [
        'formats = ["Z###"]',
        '\ufeffname = "Depot"\r\n[formats]\r\nvan = ["z###"]\r\n',
        '[[plates]]\nlike = "plain"\n[formats]\ncar = ["Z###"]',
    ],
)
def test_a_users_own_file_adds_a_region(tmp_path, text):
    (tmp_path / "Depot.toml").write_text(text, "utf-8")
    settings = RecognitionSettings(regions="depot", country_files=str(tmp_path))
    decoder = Decoder(settings.regions, settings.formats)
    best, *_ = decoder.decode([reading({"2": 0.8, "Z": 0.2}, "123")])
    assert (best.text, best.region) == ("Z123", "depot")
    assert RecognitionSettings().formats == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "cannot read"),
        ("formats = [", "cannot read"),
        ('name = "Depot"', "must list its patterns"),
        ('formats.car = "Z###"', "must list its patterns"),
        ('formats = ["Z*"]', "not a plate character"),
    ],
)
def test_a_bad_country_file_is_refused_with_its_cause(tmp_path, text, cause):
    path = tmp_path / "depot.toml"
    if text:
        path.write_text(text)
    with pytest.raises(ValueError, match=cause):
        RecognitionSettings(country_files=[path])


if __name__ == "__main__":
    DOCS.write_text(DOCS.read_text("utf-8").partition(TABLE_HEAD)[0] + table(), "utf-8")
