"""LaTeX tables compile and keep within the margins, with any text in them."""

import re
import string
import subprocess
import unicodedata

import pytest

from tests.support.labs import add_study
from tests.support.programs import eventually, program
from tests.support.subjects import Subject
from visavis.observers.simulating import simulate_subjects
from visavis.tabular.latex_text import UNICODE_MACRO, escape, width_em
from visavis.tabular.writing import Heading, Table, to_latex

A4_PT = 595.3
# The article class's own margins leave the shortest line: 345 pt at 10 pt, and 38.9 em at 11 pt.
PLAIN = r"\documentclass[a4paper]{article}"
MODERN = (
    r"\documentclass[a4paper,11pt]{article}\usepackage[T1]{fontenc}\usepackage{lmodern,caption}"
)
MARGIN_PT = 115
AWKWARD = [
    string.punctuation,
    r"\input{x} \end{longtable} ^^5c -- '' ,, !` ?`",
    "[1ex] first",
    "* first",
    "Inès Müller, Łukasz Wałęsa, Nguyễn Thị, Þórður, Ștefan, İpek, Zoe\u0308",
    "Αθήνα Иван 田中さん שלום مرحبا हिन्दी 👩‍🔬🇫🇷 x₁₀² ½ ﬁ µ",
    "a\nb\r\n\nc\td\x00\x1b\x7f\x85\u2028\ufeff\ufffd\u202e",
    "W" * 200,
    "😀" * 500,
    "a reason in many words " * 21,
]


@pytest.fixture
def database_url():
    return ""


def run_latex(folder, body, preamble, passes):
    source = rf"{preamble}\usepackage{{booktabs,longtable}}\begin{{document}}"
    (folder / "t.tex").write_text(f"{source}\n{body}\n\\end{{document}}\n", encoding="utf-8")
    (folder / "t.aux").unlink(missing_ok=True)  # It holds the widths of earlier tables.
    command = [program("pdflatex"), "-halt-on-error", "-interaction=batchmode", "t.tex"]
    for _ in range(passes):
        done = subprocess.run(command, cwd=folder, capture_output=True)
        log = (folder / "t.log").read_text(encoding="latin-1")
        assert done.returncode == 0, log[-2000:]
        assert re.findall(r"Overfull.*|Missing character.*", log) == []
    return log


def printed(folder, sources, preamble=MODERN):
    """The text of the PDF, all of which must lie between the margins."""
    run_latex(folder, "\n".join(sources), preamble, passes=2)
    read = [program("pdftotext"), folder / "t.pdf", "-"]
    edges = re.findall(
        r'x(?:Min|Max)="(.*?)"', subprocess.check_output([*read, "-bbox"], text=True)
    )
    assert MARGIN_PT < min(map(float, edges)) < max(map(float, edges)) < A4_PT - MARGIN_PT
    return subprocess.check_output([*read, "-layout"], encoding="utf-8")


def tables_linked_from(admin, study):
    sources = {}
    for tab in ("results", "agreement", "subjects"):
        for who in ("subjects", "simulated"):
            page = admin.get(f"{study}/{tab}?who={who}").text
            for url in re.findall(r'href="([^"]*\.tex[^"]*)"', page):
                reply = admin.get(url.replace("&amp;", "&"))
                # A page may offer a table that these data leave empty.
                assert reply.status_code in (200, 404), url
                if reply.status_code == 200:
                    sources[url] = reply.text
    return sources


def test_the_tables_of_an_alignment_study(lab, client, admin, tmp_path):
    name = "a-study-with-quite-a-long-name-in-links"
    study = add_study(lab, name, {"repeats": [6], "jitters_deg": [9, 45, 90]})
    sum(simulate_subjects(lab, study, 15, seed=0))
    for _ in range(2):
        Subject(client, name).start().finish()
    admin.submit(f"/admin/studies/{name}/subjects/S002/exclude", {"reason": AWKWARD[-1]})
    sources = tables_linked_from(admin, f"/admin/studies/{name}")
    assert len(sources) > 12
    printed(tmp_path, sources.values())
    (matrix,) = [text for url, text in sources.items() if re.search("matrix.*simulated", url)]
    assert len(re.findall(r"\(\d+,\s", printed(tmp_path, [matrix]))) == 16 * 15 / 2


def test_the_tables_of_a_prior_study(lab, admin, tmp_path):
    design = {"repeats": 2, "training_runs": []}
    sum(simulate_subjects(lab, add_study(lab, paradigm="interaction", design=design), 2, seed=0))
    study = "/admin/studies/small"
    for who in ("subjects", "simulated"):
        eventually(lambda who=who: admin.get(f"{study}/fitting?who={who}").json["left"] == 0)
    sources = tables_linked_from(admin, study)
    assert any("priors-numbers" in url for url in sources)
    printed(tmp_path, sources.values())


@pytest.mark.parametrize("preamble", [PLAIN, MODERN])
def test_awkward_text_in_every_place(tmp_path, preamble):
    headings = [Heading(f"c{at}", text) for at, text in enumerate(AWKWARD)]
    rows = [AWKWARD[at:] + AWKWARD[:at] for at in (0, 2, 3, 8)]
    tables = [Table(text, headings[:2], [[text, text]], text) for text in AWKWARD]
    text = printed(tmp_path, map(to_latex, [*tables, Table("All", headings, rows)]), preamble)
    if preamble == MODERN:  # The plain fonts draw accents as characters of their own.
        text = unicodedata.normalize("NFC", text)
        for expected in (r"\input{x}", "-- ", "[1ex] first", "Müller", "Łukasz", "[U+7530]"):
            assert expected in text


def test_a_wide_matrix_and_a_long_table_lose_no_cell(tmp_path):
    headings = [Heading(f"c{at}", f"observer{at:03d}", ",d") for at in range(41)]
    wide = [[f"row{row}", *range(1000 + 40 * row, 1040 + 40 * row)] for row in range(40)]
    long = [[f"row{row}", 2600 + row] for row in range(2400)]
    sources = [to_latex(Table("Wide", headings, wide)), to_latex(Table("Long", headings[:2], long))]
    text = printed(tmp_path, sources)
    assert sorted(re.findall(r"\d,\d{3}", text)) == [f"{each:,}" for each in range(1000, 5000)]
    assert set(re.findall(r"Table (\d+): (\w+)", text)) == {("1", "Wide"), ("2", "Long")}


def test_every_part_repeats_the_columns_that_name_a_row():
    headings = [Heading("s", "Study"), *(Heading(f"c{at}", "Level", "d") for at in range(30))]
    source = to_latex(Table("T", headings, [["one", level, *[0] * 29] for level in (7, 8)]))
    assert source.count("one & 8 & 0") == source.count(r"\begin{longtable}") > 1
    source = to_latex(Table("T", headings, [["one", *[0] * 29, last] for last in (7, 8)]))
    assert source.count("\n2 & one & 0") == source.count(r"\begin{longtable}") > 1


def test_repeated_text_becomes_subheadings_so_that_the_numbers_stay_together(tmp_path):
    headings = [Heading(name, name) for name in ("Who", "What", "Against")]
    headings += [Heading(name, name, ".3f") for name in ("Level", "Mean", "Low", "High")]
    rows = [
        [who, "Mean reaction time (s)", "Orientation jitter (deg)", level, 0.5, 0.4, 0.6]
        for who in ("Simulated subjects", "Model")
        for level in range(3)
    ]
    text = printed(tmp_path, [r"\listoftables", to_latex(Table("Curves of 田中", headings, rows))])
    assert "Who: Model; What: Mean reaction time (s); Against: Orientation jitter (deg)" in text
    assert len(re.findall(r"\d\.000 +0.500 +0.400 +0.600", text)) == 6
    assert text.count("Curves of [U+7530][U+4E2D]") == 2


@pytest.mark.parametrize("preamble", [PLAIN, MODERN])
def test_no_character_is_wider_than_reckoned(tmp_path, preamble):
    every = [chr(code) for code in (*range(33, 0x500), *range(0x1D00, 0x2500))]
    lines = [
        rf"\hbox to {4 * width_em(each):.3f}em{{{escape(each) * 4}\hfil}}"
        for each in every
        if "unicodechar" not in escape(each) or each == "Ж"
    ]
    assert len(lines) > 700
    run_latex(tmp_path, "\n".join([UNICODE_MACRO, r"\footnotesize", *lines]), preamble, passes=1)


def test_a_negative_number_has_a_minus_sign_and_a_name_its_hyphen():
    assert escape("-0.5 [-1, 2] s1-2") == "$-$0.5 {[}$-$1, 2] s1-2"
