"""The report prints on A4 with nothing cut off."""

import re
import subprocess

import pytest

from tests.support.labs import add_study
from tests.support.programs import program
from tests.support.subjects import Subject
from visavis.exports.report import write_report
from visavis.observers.simulating import simulate_subjects
from visavis.sessions.amending import exclude
from visavis.sessions.records import find_session

LINE_PX = 661  # 175 mm.


@pytest.mark.parametrize("simulated", [True, False])
def test_every_cell_is_printed_between_the_margins(lab, client, page, tmp_path, simulated):
    study = add_study(lab, design={"repeats": [6]})
    sum(simulate_subjects(lab, study, 15 * simulated, seed=0))
    for _ in range(2):
        Subject(client).start().finish()
    exclude(lab, find_session(lab, study, "S002"), "W" * 500)
    write_report(lab, study, tmp_path / "report.html", simulated)
    page.goto((tmp_path / "report.html").as_uri())

    page.emulate_media(media="print")
    page.set_viewport_size({"width": LINE_PX, "height": 1000})
    right_edges = "(all) => all.map((each) => each.getBoundingClientRect().right)"
    assert max(page.eval_on_selector_all("body *", right_edges)) <= LINE_PX

    page.pdf(path=tmp_path / "report.pdf", prefer_css_page_size=True)
    read = [program("pdftotext"), "-layout", tmp_path / "report.pdf", "-"]
    text = subprocess.check_output(read, encoding="utf-8")
    if simulated:
        cells = re.findall(r"(?<!F)\(\d+, [\d<]", text)  # F(2, 18) is in a sentence.
        assert len(cells) == 16 * 15 / 2
    else:
        assert len("".join(re.findall("W{2,}", text))) >= 499
