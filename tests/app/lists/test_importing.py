import io
from dataclasses import replace
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

from platewatch.app.lists.entries import Entry
from platewatch.app.lists.errors import ListError
from platewatch.app.lists.fields import entry_of
from platewatch.app.lists.files import sheets
from platewatch.app.lists.files.exporting import write_csv
from platewatch.app.lists.files.importing import Choices, plan_import
from platewatch.app.lists.hours import WeeklyHours

CLEAN = "plate,label,valid_until\nab-12 cde,Jörg,2030-03-31\n0123,Van,\n"
END = datetime(2030, 3, 31, 23, 59, 59, tzinfo=UTC)
ENTRIES = [Entry("AB12CDE", "Jörg", valid_until=END), Entry("0123", "Van")]
CAMERAS = {"gate, north": "Gate, north", "rear": "Rear"}


def plan(content, **choices):
    data = content if isinstance(content, bytes) else content.encode()
    return plan_import(data, Choices(**{"time_zone": "UTC"} | choices), [], CAMERAS)


def read(content, **choices):
    """Its entries, without their gaps. A doubt is raised."""
    planned = plan(content, **choices)
    if planned.doubts:
        raise ListError("; ".join(f"{doubt.option}: {doubt.detail}" for doubt in planned.doubts))
    return [replace(entry, spaced="") for entry in planned.changes.added]


def plates(content, **choices):
    return [entry.plate for entry in read(content, **choices)]


def workbook(adjust=lambda sheet: None, **rows_by_sheet):
    book, file = Workbook(), io.BytesIO()
    for name, rows in rows_by_sheet.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        adjust(sheet)
    book.save(file)
    return file.getvalue()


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
        "Reg,Name,First day,Last day\nAB12CDE,Jörg,,31 Mar 2030\n0123,Van,-,n/a",
        "Номер;ФИО;Номер автомобиля;До\n1;Jörg;АВ12СDЕ;31.03.2030\n2;Van;0123;бессрочно",
        "차량번호,성명,만료일\nAB12CDE,Jörg,2030-03-31\n٠١٢٣,Van,9999-12-31",
    ],
)
def test_a_file_as_spreadsheets_save_it_gives_the_same_entries(content):
    assert read(content) == ENTRIES


@pytest.mark.parametrize("content", ["ab-12 cde\n4269\n0123", "AB12CDE;Ann\n4269;Flat 4\n0123"])
def test_plates_need_no_heading_row(content):
    assert plates(content) == ["AB12CDE", "4269", "0123"]


def test_neither_a_title_nor_a_vanity_plate_is_taken_for_the_heading():
    assert plates("Number plates\n\nPlate\nAB1") == ["AB1"]
    assert plates("AB1\nAB2\nTARGA") == ["AB1", "AB2", "TARGA"]


def test_a_workbook_gives_what_its_cells_show():
    def adjust(sheet):
        sheet["A4"].number_format = "0000"
        sheet.merge_cells("C3:C4")

    rows = [["Estate"], ["Plate", "Name", "Until"], ["AB12 CDE", "Jörg", date(2030, 3, 31)]]
    data = workbook(adjust, Cars=[*rows, [123, "Van"]])
    assert read(data) == [replace(entry, valid_until=END) for entry in ENTRIES]


def test_which_of_several_sheets_is_asked():
    data = workbook(Old=[["AB1"]], New=[["AB2"]])
    with pytest.raises(ListError, match=r"sheet: .* 'Old', 'New'"):
        read(data)
    assert plates(data, sheet="New") == ["AB2"]


def test_no_encoding_is_guessed_or_suggested():
    data = "plate\nА123ВС77".encode("cp1251")
    (doubt,) = plan(data).doubts
    assert (doubt.option, "125" in doubt.detail) == ("encoding", False)
    with pytest.raises(ListError, match="is the encoding right"):
        read(data, encoding="windows-1252")
    assert plates(data, encoding="windows-1251") == ["A123BC77"]


@pytest.mark.parametrize(
    "content",
    [
        "Name,Registration,Tenancy ends\nAnn,AB1,n/a\nBob,AB2,2020-01-01",
        "Name,Registration,Tenancy ends\nAnn,AB1,бессрочно",
        "Name,Registration,Договор\nAnn,AB1,1 марта 2027 г.",
        "plate,Moves in,Expiry\nAB1,1 Feb 2030,2031-01-01",
        "plate,Lease\n" + "AB1,\n" * 300 + "AB2,3/31/2030",
        "plate,Permit lapses\nAB1,47515",
        "plate,Shift\nAB1,Mon-Fri",
        "plate,Slot\nAB1,08:00-12:00",
        "plate,Barrier\nAB1,rear",
        "plate,Visits\nAB1,3",
        "plate,name,notes\nAB1,Ann,until 1 March",
        "AB12CDE,31 March 2020",
    ],
)
def test_a_limit_is_never_dropped_unasked(content):
    with pytest.raises(ListError, match=r"columns: .*(may limit an entry|each column)"):
        read(content)


def test_a_column_is_what_the_person_says():
    content = "Name,Registration,Tenancy ends\nVan,0123,n/a\nJörg,AB12CDE,2030-03-31"
    assert read(content, columns=[None, None, "valid_until"]) == ENTRIES[::-1]
    assert read(content, columns=["ignore", None, "ignore"]) == [Entry("0123"), Entry("AB12CDE")]
    assert plates("Who,What\nAnn,AB1", columns=["label", "plate"]) == ["AB1"]
    assert plates("Ann,LOVE\nBo,AB1", columns=["label", "plate"], heading_row=0) == ["LOVE", "AB1"]


def test_days_hours_and_uses_are_imported():
    content = 'plate,days,hours,uses\nAB1,"Mon, Fri",8-12,3\nAB2,Sat,,\nAB3,,Any,unlimited'
    found = [(e.hours and e.hours.texts, e.uses) for e in read(content)]
    assert found == [(("Mon,Fri 08:00-12:00",), 3), (("Sat 00:00-24:00",), None), (None, None)]


def test_harmless_columns_raise_no_doubt():
    content = (
        "No,plate,Colour,Year,Phone,Mobile,Email,name,notes\n"
        "1,AB1,red,2019,020 7946 2012,+7 916 123-45-67,ann.1990@example.com,Ann,may be towing"
    )
    assert read(content) == [Entry("AB1", "Ann")]


def test_a_name_and_a_unit_in_several_columns_make_one_label():
    content = "First name,Surname,Flat,Plate 1,Plate 2\nAnn,Lee,4,AB1,AB2\n,Wu,The Lodge,,AB3"
    labels = {entry.plate: entry.label for entry in read(content)}
    assert labels == {"AB1": "Ann Lee, Flat 4", "AB2": "Ann Lee, Flat 4", "AB3": "Wu, The Lodge"}


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("LS15 EBC / K9 DOG", ["LS15EBC", "K9DOG"]),
        ("AB1, AB2 and AB3", ["AB1", "AB2", "AB3"]),
        ("AB1\nAB2", ["AB1", "AB2"]),
        ("12345/67890", ["12345", "67890"]),
        ("59-S1 / 148.83", ["59S114883"]),
        ("A/12345", ["A12345"]),
        ("Е617РУ 77 RUS", ["E617PY77"]),
        ("е617ру777rus", ["E617PY777"]),
        ("UA AA 1234 BC", ["AA1234BC"]),
        ("AA 1234 BY", ["AA1234BY"]),
    ],
)
def test_a_cell_gives_the_plates_that_it_holds(cell, expected):
    assert plates(f'plate,name\n"{cell}",Ann') == expected


@pytest.mark.parametrize("row", ["TBC,Bo", "No car,Bo", "Total,2", ",Total: 1", "n/a,Bo", "-,Bo"])
def test_a_cell_that_says_no_plate_is_skipped_and_named(row):
    planned = plan(f"plate,name\nAB1,Ann\n{row}")
    assert (planned.doubts, planned.changes.added) == ([], [Entry("AB1", "Ann")])
    assert [note.row for note in planned.skipped] == [3]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no plates"),
        ("plate,label\n", "no plates"),
        ("plate\nTBC", "no plates"),
        (b"PK\x03\x04...", "workbook"),
        (b"\xd0\xcf\x11\xe0...", "save it as .xlsx"),
        ("plate,label\nAB1,Ann\n\n,Bob", "row 4: the plate is missing"),
        ("plate\nAB1*\nA?1", r"row 2: .* '\*'; row 3"),
        ("plate\n1.2E+35", "row 2: .* format the plate column as text"),
        ("plate\n4269.0", "row 2: .* saved as a number"),
        ("plate\nAB12CDE XY34ZZZ", "row 2: .* two plates"),
        ("plate\nAwaiting V5", "row 2: .* words"),
        ('plate\n"AB1, blue"', "row 2: 'blue' .* words"),
        ("plate,label\nAB1,Smith, Ann", "row 2: 'Ann' stands in a column that has no heading"),
        ('plate,label\nAB1,"Ann\nAB2,Bob', "row 2: a quotation mark"),
        ("plate,from,until\nAB1,2030-02-01,2030-01-01", "row 2: the entry ends before"),
        ("plate,until\nAB1,01/02/2030", "date_order: row 2: .* day or the month first"),
        ("plate,until,expiry\nAB1,,", "both valid_until"),
        ("plate,days\nAB1,3", "row 2: '3' is not weekly hours"),
        ("plate,uses\nAB1,twice", "not a number of uses"),
        ("plate,registration\nAB1,AB2", "may be in the column 'plate' or 'registration'"),
        ("Name,License Number,Tag\nAnn,D1234567,ABC123", "'License Number' or 'Tag'"),
        ("Номер;ФИО;Авто\n1;Аня;А123ВС77\n2;Боб;В456ОР99", "'Номер' or 'Авто'"),
        ("Номер;ФИО\n1;Аня\n2;Боб\n3;Вера", "seems to number the rows"),
        ("1;Ann\n2;Bob", "seems to number the rows"),
        ("Who,What\nAnn,AB12CDE", "no column is headed 'plate'"),
        ("Flat 1,AB12CDE\nFlat 2,XY34ZZZ", "no column is headed 'plate'"),
        ("AB12CDE,Ann,2020-01-01", "no column is headed 'plate'"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(ListError, match=cause):
        read(content)


def test_every_bad_row_is_named_and_they_can_be_left_out():
    content = "plate,until\nAB1,\n" + "AB2,soon\n" * 30
    assert [bad.row for bad in plan(content).bad_rows] == list(range(3, 33))
    assert plates(content, skip_bad_rows=True) == ["AB1"]


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(sheets, "MAX_ROWS", 3)
    with pytest.raises(ListError, match="more than 3 rows"):
        read("AB1\n" * 5)


def test_one_date_settles_the_order_of_the_others():
    entries = read("plate,until\nAB1,01/02/2030\nAB2,12/31/2030")
    assert [entry.valid_until.month for entry in entries] == [1, 12]


def test_a_camera_name_with_a_comma_stays_whole():
    (entry,) = read('plate,cameras\nAB1,"REAR, yard; Gate, north"')
    assert entry.cameras == ("Rear", "yard", "Gate, north")


@pytest.mark.parametrize("label", ["=1+1", "+49 30 1", "-x", "@x", "'=x", "'t Hart", 'a "b", c'])
def test_an_export_holds_no_formula_and_imports_as_it_was(label):
    start = datetime(2030, 1, 1, 8, 30, tzinfo=UTC)
    end = datetime(2030, 6, 30, 21, 59, 59, tzinfo=UTC)
    hours = WeeklyHours.parse(["Mon,Fri 08:00-12:00", "Sun"], "Asia/Seoul")
    entries = [
        Entry("0123", label, start, end, ("=a", "b")),
        Entry("AB1", label, start, END.replace(hour=14), hours=hours, uses=3, used=2),
        *map(entry_of, ["M-AI 234", "M-A 1234", "TBC", "قطر ١٢٣٤", "12가 3456"]),
    ]
    text = "".join(write_csv(entries, ZoneInfo("Europe/Berlin")))
    assert not any(f",{sign}" in text or f',"{sign}' in text for sign in "=+-@")
    assert ",2030-06-30," in text
    added = plan(text, time_zone="Europe/Berlin").changes.added
    assert (added, added[1].used) == (entries, 2)


def test_an_exported_list_of_numbers_from_one_imports_again():
    entries = [Entry("1"), Entry("2"), Entry("3")]
    assert read("".join(write_csv(entries, UTC))) == entries


@given(st.sampled_from(["plate,until\n", ""]), st.text('AB12 ,;\t"\n\r/-:\0é', max_size=40))
def test_any_text_gives_entries_or_a_clear_error(heading, body):
    try:
        assert read(heading + body)
    except ListError as error:
        assert "\n" not in str(error)
