import io
import re
import zipfile

import pytest

from tests.support.labs import SMALL, add_study, form_of, read_csv, stored_rows
from tests.support.programs import ROOT, eventually
from tests.support.subjects import Subject
from visavis.jobs.building import build
from visavis.observers.simulating import simulate_subjects
from visavis.sessions.recruitment import pilot_token
from visavis.studies.definition import from_preset
from visavis.studies.records import all_studies, find_study

STUDY = "/admin/studies/small"
MARKUP = "<script>alert(1)</script>"
CHOICES = {"orientation_step_deg": 30, "repeats": 2, "training_runs": [1]}


def crawl(admin, start):
    """Follows every link and image within the study, and returns what each gave."""
    replies, waiting = {}, [start]
    while waiting:
        if (url := waiting.pop()) not in replies:
            replies[url] = reply = admin.get(url)
            assert reply.status_code == 200, url
            if reply.mimetype == "text/html" and "/data/" not in url:
                links = re.findall(rf'(?:href|src|data-load)="({STUDY}.*?)"', reply.text)
                waiting += [
                    link.replace("&amp;", "&")
                    for link in links
                    if not re.search(r"trials/1/(?!3\b)", link)
                ]
    return replies


@pytest.mark.parametrize(("paradigm", "design"), [("alignments", {}), ("viewpoint", CHOICES)])
@pytest.mark.parametrize("subjects", [0, 1, 3])
def test_every_page_and_download_works(lab, client, admin, paradigm, design, subjects):
    add_study(lab, paradigm=paradigm, design=design)
    for at in range(subjects):
        answer = {"choice": ("egg", "saddle")[at % 2]} if design else {}
        Subject(client, query=f"?id={at}").start().finish(**answer)
    if design:
        eventually(lambda: admin.get(f"{STUDY}/fitting").json["left"] == 0)
    replies = crawl(admin, STUDY)
    assert ("No subject has finished yet" in replies[f"{STUDY}/results"].text) == (subjects == 0)
    for suffix, magic in (("pdf", b"%PDF"), ("png", b"\x89PNG"), ("svg", b"<?xml")):
        assert replies[f"{STUDY}/figures/curves.{suffix}?download=1"].data.startswith(magic)
    assert (
        "small-stimuli/trials.csv"
        in zipfile.ZipFile(io.BytesIO(replies[f"{STUDY}/data/stimuli"].data)).namelist()
    )
    assert not re.search(r'(src|href)="(?!data:)', replies[f"{STUDY}/data/report"].text)


def test_only_finished_subjects_count_and_every_figure_says_so(lab, client, admin):
    study = add_study(lab)
    sum(simulate_subjects(lab, study, 4, seed=0))
    Subject(client, query=f"?pilot={pilot_token(lab, study)}").start().finish()
    for _ in range(2):
        Subject(client).start().finish()
    Subject(client).start().answer(4)

    def observers(query=""):
        return [
            row["subject"]
            for row in read_csv(admin.get(f"{STUDY}/tables/observers.csv{query}").data)
        ]

    assert "Give a reason" in admin.submit(f"{STUDY}/subjects/S002/exclude", {"reason": " "}).text
    page = admin.submit(f"{STUDY}/subjects/S002/exclude", {"reason": MARKUP}).text
    assert MARKUP not in page
    assert observers() == ["S001", "model"]
    said = "small: 1 subject (left out: 1 excluded, 1 pilot, 4 simulated, 1 unfinished)."
    assert all(
        said in admin.get(f"{STUDY}/figures/{name}.txt").text
        for name in ("curves", "psychometric", "agreement")
    )
    assert observers("?who=everyone") == ["S001", "S002", "S003", "model"]
    assert observers("?who=simulated") == ["model", *(f"simulated00{at}" for at in range(1, 5))]
    admin.submit(f"{STUDY}/subjects/S002/include")
    assert observers() == ["S001", "S002", "model"]


def test_data_quality_is_counted(lab, client, admin):
    add_study(lab)
    Subject(client).start().answer(2, rt_ms=10.0).answer(2, rt_ms=120.0).finish(
        hidden_ms=15_000.0, showings=2
    )
    (row,) = read_csv(admin.get(f"{STUDY}/subjects/quality.csv").data)
    assert [float(row[name]) for name in ("fast_answers", "hidden_s", "repeats")] == [2, 30, 2]


def test_studies_side_by_side_and_pooled(lab, admin):
    for name, elements, subjects in (("small", 200, 3), ("other", 100, 2)):
        sum(simulate_subjects(lab, add_study(lab, name, {"elements": elements}), subjects, seed=0))
    query = "?who=simulated&with=other&singles=on"
    rows = read_csv(admin.get(f"{STUDY}/tables/summary.csv{query}").data)
    rates = {
        row["study"]: float(row["rate"]) for row in rows if row["observers"] == "Simulated subjects"
    }
    assert rates["pooled"] == pytest.approx((3 * rates["small"] + 2 * rates["other"]) / 5)
    assert all(
        "other" in admin.get(f"{STUDY}/figures/{name}.svg{query}").text
        for name in ("studies", "study-by-study")
    )


def test_the_inspector_filters_and_puts_disagreement_first(lab, client, admin):
    add_study(lab, design={"repeats": [3]})
    Subject(client).start().finish()
    outcomes = [
        {row["stimulus"]: row for row in stored_rows(lab, kind=kind) if row["phase"] == "test"}
        for kind in ("human", "model")
    ]
    differ = {
        name for name, row in outcomes[0].items() if row["correct"] != outcomes[1][name]["correct"]
    }

    def listed(query):
        return re.findall(r">(small-s1-\d+)<", admin.get(f"{STUDY}/trials{query}").text)

    assert differ
    assert set(listed("")[: len(differ)]) == differ
    wanted = {
        name for name, row in outcomes[0].items() if (row["n"], row["jitter_deg"]) == ("6", "9.0")
    }
    assert set(listed("?n=6&jitter_deg=9.0")) & outcomes[0].keys() == wanted
    assert "Neighbour graph" in admin.get(f"{STUDY}/trials/1/3").text


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"design.elements": "50"}, "With 50 elements the limit is 7"),
        ({"design.elements": "many"}, "Elements (N): must be a whole number"),
        ({"design.lengths": "30, 31"}, "Target lengths (n): each value must be 20 or less"),
        ({"display.size_deg": "8,5"}, "with a point for decimals"),
        ({"design.jitters_deg": "22,5"}, "decimals with a point"),
        ({"design.jitters_deg": "9,22,5"}, "decimals with a point"),
        ({"language": "Spanish"}, "Language: must be a code like en"),
        ({"design.jitters_deg": "9, 22,5"}, "decimals with a point"),
        ({"name": "My study"}, "Name in links: needs up to 50 lower-case letters"),
        ({"recruitment.mode": "prolific"}, "Prolific needs a completion code"),
        (
            {
                "recruitment.mode": "sona",
                "recruitment.sona_credit_url": "javascript:x?credit_token=1",
            },
            "SONA needs",
        ),
    ],
)
def test_a_refused_form_names_the_cause_and_keeps_what_was_typed(lab, admin, changes, cause):
    reply = admin.submit(
        "/admin/new", form_of(from_preset("alignments-200"), title="Typed title", **changes)
    )
    assert (reply.status_code, cause in reply.text, "Typed title" in reply.text) == (
        422,
        True,
        True,
    )
    assert all_studies(lab) == []


def test_a_redesign_protects_pilots_and_the_first_subject_freezes_it(lab, client, admin):
    study = add_study(lab)
    Subject(client, query=f"?pilot={pilot_token(lab, study)}").start().answer()
    redesign = form_of(study.definition, **{"design.elements": "150"})
    assert "pilot sessions" in admin.submit(f"{STUDY}/settings", redesign).text
    assert len(stored_rows(lab, kind="pilot")) == 1
    admin.submit(f"{STUDY}/settings", redesign | {"discard_pilots": "on"})
    sum(build(lab, find_study(lab, "small")))
    Subject(client).start().answer()
    assert stored_rows(lab)[0]["elements"] == "150"
    for change in ({"design.elements": "200"}, {"display.calibration": "card and blind spot"}):
        assert "frozen" in admin.submit(f"{STUDY}/settings", redesign | change).text
    assert "cannot be deleted" in admin.submit(f"{STUDY}/delete").text
    admin.submit(f"{STUDY}/settings", redesign | {"texts.consent": MARKUP})
    assert find_study(lab, "small").definition.texts == {"consent": MARKUP}
    assert MARKUP not in client.get("/s/small").text


def test_a_study_goes_out_and_back_in_as_toml(lab, admin):
    study = add_study(lab, texts={"consent": 'Línea "1"\n\n李'})
    content = admin.get(f"{STUDY}/study.toml").data
    admin.submit(f"{STUDY}/delete")
    admin.submit("/admin/import", {"file": (io.BytesIO(content), "small.toml")})
    assert find_study(lab, "small").definition == study.definition
    assert find_study(lab, "small").design.lengths == SMALL["lengths"]
    form = admin.submit("/admin/import", {"file": (io.BytesIO(content), "small.toml")}).text
    assert "already" in form and 'value="small-2"' in form and "李" in form


def test_a_new_code_replaces_a_lost_one(lab, client, admin):
    add_study(lab)
    subject = Subject(client).start().answer(2)
    page = admin.submit(f"{STUDY}/subjects/S001/code").text
    assert subject.open().status_code == 404
    subject.code = re.search(r'id="new-code">(.*?)<', page)[1]
    assert subject.open().json["stored"] == 2


def test_the_detector_page(admin):
    def upload(content, name):
        return admin.submit("/admin/detector", {"file": (io.BytesIO(content), name)}).text

    assert "log10 NFA -9.21" in upload(
        (ROOT / "tests/data/detector/n100-easy.csv").read_bytes(), "a.csv"
    )
    assert "not a PNG" in upload(b"nonsense", "a.png")


def test_unknown_things_are_not_found(lab, admin):
    add_study(lab)
    paths = (
        "x",
        "/subjects/S9",
        "/trials/9/9",
        "/figures/x.svg",
        "/figures/curves.exe",
        "/tables/x.csv",
        "/data/x",
    )
    assert {admin.get(STUDY + path).status_code for path in paths} == {404}
    assert admin.get("/s/a%00b").status_code == 422
