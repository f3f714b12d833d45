"""The list of trials, and stepping through it."""

import html
import re

import pytest

from tests.support.labs import add_study, geometry_of, stored_rows
from tests.support.subjects import Subject
from visavis.studies.stimuli import list_sequence_trials

TRIALS = "/admin/studies/small/trials"


@pytest.fixture
def database_url():
    return ""


def link(page, pattern):
    found = re.search(pattern, page)
    return found and html.unescape(found[1])


def names_in(page):
    return re.findall(r'<tr id="(.*?)"', page)


def click_on(lab, stimulus, *, target):
    geometry = geometry_of(lab, stimulus.sequence_id, stimulus.trial)
    at = next(at for at in range(len(geometry["x"])) if (at in geometry["path"]) == target)
    return {"x": geometry["x"][at], "y": geometry["y"][at]}


def test_three_of_four_rank_above_one_of_one(lab, client, admin):
    stimuli = list_sequence_trials(lab, add_study(lab))
    model_found = [row["correct"] == "1" for row in stored_rows(lab, kind="model")]
    # For each subject and trial, whether they disagree. Only the first reaches trial 5.
    for disagreements in ("00011", "0001", "0001", "0000"):
        subject = Subject(client).start()
        for stimulus, found, disagrees in zip(stimuli, model_found, disagreements, strict=False):
            subject.answer(**click_on(lab, stimulus, target=found != (disagrees == "1")))
    page = admin.get(f"{TRIALS}?who=everyone").text
    assert re.findall(r">(\d of \d)<", page) == ["3 of 4", "1 of 1", "0 of 4"]
    assert [int(name[-3:]) for name in names_in(page)[:3]] == [4, 5, 3]


@pytest.mark.parametrize("query", ["who=everyone", "n=6&order=shown", "jitter_deg=45.0"])
def test_next_and_previous_follow_the_list_across_pages_and_sequences(
    lab, client, admin, query, monkeypatch
):
    monkeypatch.setattr("visavis.web.admin.inspector.STIMULI_PER_PAGE", 3)
    add_study(lab, design={"sequences": 2})
    Subject(client).start().finish()
    Subject(client).start().answer(4)
    pages = [admin.get(f"{TRIALS}?{query}").text]
    while url := link(pages[-1], r'href="([^"]*)">Next'):
        pages.append(admin.get(url).text)
    listed = [name for page in pages for name in names_in(page)]
    assert len(pages) > 1

    def walk(url, rel):
        while url:
            page = admin.get(url).text
            name = link(page, "<h2>(.*?)</h2>")
            assert f"{listed.index(name) + 1} of {len(listed)} in the list" in page
            assert name in names_in(admin.get(link(page, r'href="([^"]*)">Back to')).text)
            yield name, url
            url = link(page, rf'rel="{rel}" href="(.*?)"')

    forward = dict(walk(link(pages[0], r'scope="row".*?><a href="(.*?)"'), "next"))
    assert list(forward) == listed
    assert list(dict(walk(forward[listed[-1]], "prev"))) == listed[::-1]


def test_a_trial_that_the_filters_leave_out_still_opens(lab, admin):
    add_study(lab)
    page = admin.get(f"{TRIALS}/1/3?n=99").text
    assert ("Back to the list" in page, 'rel="next"' in page) == (True, False)


def test_each_click_has_its_owner_and_near_clicks_share_a_letter(lab, client, admin):
    add_study(lab)
    for x in (10, 480, 14):
        Subject(client).start().finish(x=x, y=5)
    page = admin.get(f"{TRIALS}/1/3").text
    rows = re.findall(r'row">(S\d+)<.*?<strong>(\w+)</strong> \((\d+), 5\)', page, re.DOTALL)
    assert rows == [("S001", "B", "10"), ("S002", "C", "480"), ("S003", "B", "14")]
    assert re.search(r'translate\(480.0 5.0\)[^>]*text-anchor="end">C<', page)
    assert re.search(r"translate\(14.0 5.0\)[^>]*>\s*<title>S003<", page)
    assert 'class="click model"' in page
