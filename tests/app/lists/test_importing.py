from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from platewatch.app.lists import importing
from platewatch.app.lists.dates import DateReader
from platewatch.app.lists.entries import Entry
from platewatch.app.lists.exporting import write_csv
from platewatch.app.lists.fields import ListError
from platewatch.app.lists.importing import read_csv

CLEAN = "plate,label,valid_until\nab-12 cde,Jörg,2030-03-31\n0123,Van,\n"
ENTRIES = [
    Entry("AB12CDE", "Jörg", valid_until=datetime(2030, 3, 31, 23, 59, 59, tzinfo=UTC)),
    Entry("0123", "Van"),
]


def read(content, **options):
    data = content if isinstance(content, bytes) else content.encode()
    return read_csv(data, DateReader(UTC), **options)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n,,,,\n\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Plates,,\nResidents; north gate,,\n\n" + CLEAN,
        CLEAN + "plate,label,valid_until\nAB12CDE,Jörg,2030-03-31",
        'Expiry Date,OWNER,Licence Plate No.\n31/03/2030,Jörg,AB12 CDE\n,"Van","=""0123"""',
        "Kennzeichen;Name;Gültig bis\nAB-12-CDE;Jörg;31.03.30\n'0123;Van",
    ],
)
def test_a_file_as_spreadsheets_save_it_gives_the_same_entries(content):
    assert read(content).entries == ENTRIES


@pytest.mark.parametrize("content", ["ab-12 cde\n4269\n0123", "AB12CDE;Ann\n4269;Flat 4\n0123"])
def test_plates_need_no_heading_row(content):
    assert [entry.plate for entry in read(content).entries] == ["AB12CDE", "4269", "0123"]


def test_neither_a_title_nor_a_vanity_plate_is_taken_for_the_heading():
    assert read("Number plates\n\nPlate\nAB1").entries == [Entry("AB1")]
    assert read("AB1\nAB2\nTARGA").entries == [Entry("AB1"), Entry("AB2"), Entry("TARGA")]


def test_the_last_day_of_9999_means_no_end():
    assert read("plate,until\nAB1,9999-12-31\nAB1,31.12.9999").entries == [Entry("AB1")]


def test_a_legacy_encoding_is_asked_for_and_not_guessed():
    with pytest.raises(ListError, match="set its encoding"):
        read(CLEAN.encode("cp1252"))
    assert read(CLEAN.encode("cp1252"), encoding="windows-1252").entries == ENTRIES


def test_columns_that_were_not_used_are_named():
    assert read("plate,Colour,name,notes\nAB1,red,Ann,x").ignored_columns == ["Colour", "notes"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no plates"),
        ("plate,label\n", "no plates"),
        (b"PK\x03\x04...", "workbook"),
        ("plate,label\nAB1,Ann\n\n,Bob", "row 4: the plate is missing"),
        ("plate\nAB*\nA?1", r"row 2: .* '\*'; row 3"),
        ("plate\n1.2E+35", "row 2: .* format the plate column as text"),
        ("plate\n4269.0", "row 2: .* saved as a number"),
        ("plate\nAB12CDE / XY34ZZZ", "row 2: .* over 12 characters"),
        ("plate,label\nAB1,Smith, Ann", "row 2: 'Ann' stands in a column that has no heading"),
        ('plate,label\nAB1,"Ann\nAB2,Bob', "row 2: a quotation mark"),
        ("plate,from,until\nAB1,2030-02-01,2030-01-01", "row 2: the entry ends before"),
        ("plate,until\nAB1,01/02/2030", "row 2: .* day or the month first"),
        ("plate,Permit lapses\nAB1,\nAB2,3/31/2030", "'Permit lapses' holds dates"),
        ("plate,registration\nAB1,AB2", "'plate' and 'registration' mean the same"),
        ("Who,What\nAnn,AB12CDE", "no column is headed 'plate'"),
        ("Flat 1,AB12CDE\nFlat 2,XY34ZZZ", "no column is headed 'plate'"),
        ("AB12CDE,Ann,2020-01-01", "no column is headed 'plate'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(ListError, match=cause):
        read(content)


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(importing, "MAX_ROWS", 3)
    with pytest.raises(ListError, match="more than 3 rows"):
        read("AB1\n" * 5)


def test_one_date_settles_the_order_of_the_others():
    entries = read("plate,until\nAB1,01/02/2030\nAB2,12/31/2030").entries
    assert [entry.valid_until.month for entry in entries] == [1, 12]


def test_a_camera_name_with_a_comma_stays_whole():
    entries = read('plate,cameras\nAB1,"gate, yard; Gate, north"', cameras=["Gate, north"]).entries
    assert entries[0].cameras == ("gate", "yard", "Gate, north")


@pytest.mark.parametrize("label", ["=1+1", "+49 30 1", "-x", "@x", "'=x", "'t Hart", 'a "b", c'])
def test_an_export_holds_no_formula_and_imports_as_it_was(label):
    start = datetime(2030, 1, 1, 8, 30, tzinfo=UTC)
    end = datetime(2030, 6, 30, 21, 59, 59, tzinfo=UTC)
    entries, berlin = [Entry("0123", label, start, end, ("=a", "b"))], ZoneInfo("Europe/Berlin")
    text = "".join(write_csv(entries, berlin))
    assert not any(f",{sign}" in text or f',"{sign}' in text for sign in "=+-@")
    assert ",2030-06-30," in text
    assert read_csv(text.encode(), DateReader(berlin)).entries == entries


@given(st.text('AB12 ,;\t"\n\r/-:\0é', max_size=40))
def test_any_text_gives_entries_or_a_clear_error(body):
    try:
        assert read("plate,until\n" + body).entries
    except ListError as error:
        assert "\n" not in str(error)
