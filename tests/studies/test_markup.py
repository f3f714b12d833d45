"""Markdown gives structure, and nothing that runs or loads."""

import re

import pytest

from visavis.studies.markup import to_html


def test_an_ethics_form():
    html = to_html("# Aim\n\n    Indented **text**\nnext\n\n1. one\n2. [two](mailto:a@lab.test)")
    assert re.findall(r"<(\w+)", html) == ["h2", "p", "strong", "br", "ol", "li", "li", "a"]
    assert '<a href="mailto:a@lab.test" target="_blank" rel="noopener noreferrer">' in html


@pytest.mark.parametrize(
    "text",
    [
        "<script>x()</script> <img src=x onerror=x()> <b>bold</b>",
        "[a](javascript:x()) [b](JaVaScRiPt:x()) [c](java&#115;cript:x()) <javascript:x()>",
        "[a](data:text/html,x) [b](/admin) [c](//lab.test) [d][ref]\n\n[ref]: vbscript:x",
        '![<b onload="x()">](https://lab.test/pixel.png) ![a](data:image/png;base64,AAAA)',
    ],
)
def test_html_images_and_other_links_stay_text(text):
    assert set(re.findall(r"<(\w+)", to_html(text))) == {"p"}
