import csv
import io
import json
import re
import zipfile

import numpy as np
import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.styles import PatternFill
from openpyxl.utils.escape import unescape

from visavis.errors import Refused
from visavis.tabular.notation import CSV
from visavis.tabular.reading import read_table
from visavis.tabular.workbooks import XLSX, write_xlsx
from visavis.tabular.writing import Heading, Table, guard, to_csv, to_latex, unguard

REQUIRED = ["subject", "rt_ms", "correct"]
EXPECTED = (["007", "Zoë"], [1234.5, 80.0], [True, False])


def read(content, name="t.csv", **options):
    table = read_table(io.BytesIO(content), name, REQUIRED, **options)
    return (
        table.names("subject")[0],
        table.numbers("rt_ms").tolist(),
        table.flags("correct").tolist(),
    )


@pytest.mark.parametrize(
    "text",
    [
        "subject,rt_ms,correct\n007,1234.5,1\nZoë,80,0",
        "\ufeffSubject;RT_ms;CORRECT\r\n007;1234,5;TRUE\r\nZoë;80;FALSE\r\n",
        "My study, 2026\n\nsubject\trt_ms\tcorrect\n\n007\t1234,5\ttrue\n\t\t\nZoë\t8e1\tfalse\n\n",
        "sep=;\ncorrect; RT ms ; subject;notes;\r1; 1234.5; 007;;\r0.0; 80; Zoë \r",
        'subject,rt_ms,correct\n007,"1,234.5",1\nZoë,80.0,0',
        "subject;rt_ms;correct\n007;1.234,5;1\nZoë;80,0;0",
        "subject;rt_ms;correct\n007;1\u202f234,5;1\nZoë;80;0",
        '"subject","rt_ms","correct"\n"007","1234,5",1\n"subject","rt_ms","correct"\nZoë,80,0\n',
        "subject rt_ms correct\n007 1234.5 1\nZoë 80 0",
        '  "subject"   "RT ms"  correct \r\n  007 \t 1234,5   1  \r\n\r\n  "Zoë"     80   0\r\n',
        "# Pilot\n#\n# subject, rt_ms, correct\n007,1234.5,1\n# 008,5,1\nZoë,80,0\n# The end",
        "%subject\trt_ms\tcorrect\n007\t1234.5\t1\nZoë\t80\t0",
        "#,subject,rt_ms,correct\n#1,007,1234.5,1\n#2,Zoë,80,0",
        "#\tsubject\trt_ms\tcorrect\n1\t007\t1234.5\t1\n2\tZoë\t80\t0",
        "# subject rt_ms correct\nsubject,rt_ms,correct\n007,1234.5,1\nZoë,80,0",
        '"Pilot" of 2026\nsubject,rt_ms,correct,note\n007,1234.5,1,said "no"\nZoë,80,0,"a\nb"',
        "\ufeffsubject,rt_ms,correct\n007,1234.5,1\n\ufeffsubject,rt_ms,correct\nZoë,80,0",
    ],
)
def test_a_table_as_people_save_it(text):
    assert read(text.encode()) == EXPECTED


def test_a_workbook_with_the_table_on_its_second_sheet(tmp_path):
    file = io.BytesIO()
    rows = [["Results"], [], REQUIRED, ["007", 1234.5, 1], ["Zoë", 80, 0]]
    write_xlsx(file, {"notes": [XLSX.cell("Read me")], "data": map(XLSX.cells, rows)}, tmp_path)
    assert read(file.getvalue(), "t.xlsx") == EXPECTED


def test_a_workbook_gives_back_each_cell_in_its_place(tmp_path):
    texts = ["=1+1", "<c>&amp;</c>", " a\r\nb\t", "\x00\x1b\uffff", "_x0041_x0042_", "007", "😀"]
    numbers = [0.1 + 0.2, -1e-300, None, 2**53, np.float64(1.5), True, None]
    long = ["a" * 32_766 + "😀", float("inf"), *[None] * 5]
    file = io.BytesIO()
    write_xlsx(file, {"data": map(XLSX.cells, [texts, numbers, long])}, tmp_path)
    sheet = openpyxl.load_workbook(file, read_only=True).active
    first, second, third = sheet.rows
    assert [(unescape(cell.value), cell.data_type) for cell in first] == [(t, "s") for t in texts]
    assert [cell.value for cell in second] == numbers
    assert [cell.value for cell in third[:2]] == ["a" * 32_766, "inf"]
    assert (sheet.max_row, sheet.max_column) == (3, 7)


def test_a_workbooks_escapes_are_read_as_what_they_stand_for(tmp_path):
    names = ["tile_x0010_y0200.png", "two\r\nlines", "pasted\r"]
    ours, theirs = io.BytesIO(), io.BytesIO()
    write_xlsx(ours, {"data": map(XLSX.cell, ["stimulus", *names])}, tmp_path)
    with xlsxwriter.Workbook(theirs) as book:  # With shared text, as Excel saves it.
        book.add_worksheet().write_column(0, 0, ["stimulus", *names])
    for file in (ours, theirs):
        table = read_table(file, "t.xlsx", ["stimulus"])
        assert table.cells("stimulus") == [name.strip() for name in names]


@settings(deadline=None)
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False))
    | st.lists(st.integers(-(2**63), 2**63) | st.none())
)
def test_a_column_of_numbers_keeps_every_digit(cells):
    assert [json.loads(text or "null") for text in CSV.column(cells)] == cells


@pytest.mark.parametrize("delimiter", [" ", ",", "\t", ";"])
@pytest.mark.parametrize("header", ["x,y,z", "x y z", "x\ty\tz", "Made today\nx, y, z"])
def test_a_table_as_numpy_saves_it(header, delimiter):
    file, values = io.BytesIO(), np.array([[1.5, -2, 3e-7], [4, 5, 6]])
    np.savetxt(file, values, delimiter=delimiter, header=header, footer="the end")
    table = read_table(io.BytesIO(file.getvalue()), "t.txt", ["x", "y", "z"])
    assert [table.numbers(name).tolist() for name in "xyz"] == values.T.tolist()
    assert table.lines[0] == header.count("\n") + 2


def test_names_that_look_the_same_are_one():
    spellings = ["Inès B", "Ine\u0300s B", "Inès\u00a0B", "\u200bInès B ", "Ines B"]
    table = read_table(io.BytesIO("\n".join(["subject", *spellings]).encode()), "t", ["subject"])
    names, place = table.names("subject")
    assert (names, place.tolist()) == (["Inès B", "Ines B"], [0, 0, 0, 0, 1])
    assert set(table.words("subject")) == {"inès b", "ines b"}


def workbook(change=lambda sheet: None):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (REQUIRED, ["007", 1234.5, 1], ["Zoë", 80, 0]):
        book.active.append(row)
    change(book.active)
    book.save(file)
    return file.getvalue()


def with_sheet_edited(content, pattern, replacement):
    edited = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(edited, "w") as new:
        for name in old.namelist():
            new.writestr(name, re.sub(pattern, replacement, old.read(name)))
    return edited.getvalue()


@pytest.mark.parametrize("declared", [b"A1:C2", b"A1:B3", b"A1", b"B2:C3"])
def test_a_sheets_stale_range_drops_nothing(declared):
    stale = with_sheet_edited(workbook(), rb'(?<=<dimension ref=")A1:C3', declared)
    assert read(stale, "t.xlsx") == EXPECTED


def test_colours_and_notes_beside_a_sheets_table_are_passed_over():
    def decorate(sheet):
        for far_cell in ("XFD1", "XFD2", "XFD1048576"):
            sheet[far_cell].fill = PatternFill("solid", "FFFF00")
        sheet["F3"] = sheet["F9"] = "a note"

    assert read(workbook(decorate), "t.xlsx") == EXPECTED


def test_a_damaged_or_empty_workbook_is_refused():
    with pytest.raises(Refused, match="cannot be read"):
        read(with_sheet_edited(workbook(), b"</sheetData>", b""), "t.xlsx")
    with pytest.raises(Refused, match="no column named"):
        read(workbook(lambda sheet: sheet.delete_rows(1, 3)), "t.xlsx")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no column named"),
        (b"subject,rt_ms\na,1", "no column named correct"),
        (b"subject,rt_ms,correct\n", "no rows"),
        (b"subject,rt_ms,correct,Correct\na,1,1,0", "two columns named correct"),
        (b"subject,rt_ms,correct\na,1,1\nb,fast,1", "line 3: rt_ms 'fast'"),
        (b"subject,rt_ms,correct\na,inf,1", "must be a number"),
        (b"subject,rt_ms,correct\na,1,2", "line 2: correct '2'"),
        (b"subject,rt_ms,correct\n,1,1", "subject '' is empty"),
        (b"subject,rt_ms,correct\na,1,5,1", "4 cells under a header of 3"),
        (b'subject,rt_ms,correct\na,"1,234",1', "decimals or thousands"),
        (b"subject;rt_ms;correct\na;1.234;1\nb;850;1", "decimals or thousands"),
        (b"subject;rt_ms;correct\na;1.234;1\nb;12,5;1", "also uses points"),
        (b'subject,rt_ms,correct,note\na,1,1,"open\nb,2,0,\n', "line 2 cannot be read"),
        (b'T\nsubject,rt_ms,correct,n\na,1,1,"1\n2"\nb,2,0,"said "no", then"', "line 5 .* quote"),
        (b'subject,rt_ms,correct,note\na,1,2,"1\n2"', "line 2: correct '2'"),
        (b'subject,rt_ms,correct,note\na,1,1,"\nb,2,0,"\n', "line 2 .* joins it to line 3"),
        (b"subject rt_ms correct\na 1 1\nb  0", "line 3: 2 cells under a header of 3"),
        (b"# columns: subject rt_ms correct\na 1 1", "3 cells under a header of 4"),
        (b"the subject,mean rt_ms,correct or not\na,1,1", "no column named subject"),
        ("subject,rt_ms,correct\nZoë,1,1".encode("cp1252"), "not UTF-8"),
        ("subject,rt_ms,correct\na,1,1".encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_bad_tables_are_refused_with_their_cause(content, cause):
    with pytest.raises(Refused, match=cause):
        read(content)


@pytest.mark.parametrize(
    "text", ["x;y\n1.234;5.678", "x;y\n1,234;5,678", "x\ty\n1,234\t0,5", "x,y\n1.234,5"]
)
def test_three_decimals_are_not_taken_for_thousands(text):
    assert read_table(io.BytesIO(text.encode()), "t.csv", ["x", "y"]).numbers("x")[0] == 1.234


def test_too_many_rows_are_refused():
    with pytest.raises(Refused, match="more than 2 rows"):
        read(b"subject,rt_ms,correct\n" + b"a,1,1\n" * 3, max_rows=2)


@settings(derandomize=True, max_examples=200)
@given(st.text("='+-@\t\r\n\",a7李", min_size=1))
def test_text_never_starts_a_formula_and_comes_back_whole(text):
    written = to_csv(Table("", [Heading("a", "")], [[text]]))
    (cell,) = list(csv.reader(io.StringIO(written, newline="")))[1]
    assert cell == guard(text)
    assert cell[0] not in "=+-@\t\r"
    assert unguard(cell) == text


def test_latex_keeps_text_as_text():
    latex = to_latex(
        Table("κ", [Heading("a", "a_b"), Heading("p", "p", ".2f")], [[r"\input{x} 5% & $", 0.5]])
    )
    assert r"\textbackslash{}input\{x\} 5\% \& \$ & 0.50 \\" in latex
    assert r"a\_b & p" in latex
