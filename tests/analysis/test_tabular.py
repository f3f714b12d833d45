import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from visavis.errors import Refused
from visavis.tabular.reading import read_table
from visavis.tabular.writing import Heading, Table, guard, to_csv, to_latex, unguard, write_xlsx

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
    ],
)
def test_a_table_as_people_save_it(text):
    assert read(text.encode()) == EXPECTED


def test_a_workbook_with_the_table_on_its_second_sheet():
    file = io.BytesIO()
    rows = [["Results"], [], REQUIRED, ["007", 1234.5, 1], ["Zoë", 80, 0]]
    write_xlsx(file, {"notes": [["Read me"]], "data": rows})
    assert read(file.getvalue(), "t.xlsx") == EXPECTED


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
        (b'subject,rt_ms,correct,note\na,1,1,"open\nb,2,0,\n', "cannot be read"),
        ("subject,rt_ms,correct\nZoë,1,1".encode("cp1252"), "not UTF-8"),
        ("subject,rt_ms,correct\na,1,1".encode("utf-16"), "not UTF-8"),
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
