import io

import pytest

from tests.support.labs import add_discs, add_study, read_csv
from visavis.errors import Refused
from visavis.exports.formats import export
from visavis.observers.answer_tables import add_table
from visavis.observers.stimulus_names import StimulusNames
from visavis.review.datasets import load_dataset

pytestmark = [
    pytest.mark.usefixtures("discs"),
    pytest.mark.parametrize("database_url", ["sqlite"], indirect=True),
]
PAGE = "/admin/studies/small/models"


@pytest.fixture
def upload(lab, tmp_path):
    def add(study, text, name=None, **options):
        (tmp_path / "net.csv").write_text(text)
        return add_table(lab, study, tmp_path / "net.csv", "net.csv", name, **options)

    return add


def of(opened, name):
    return opened().trials().query("subject == @name")


def test_unknown_repeated_and_missing_are_reported_and_missing_is_not_wrong(lab, opened, upload):
    study = add_discs(lab)
    right = of(opened, "model").answer.tolist()
    rows = f"small-s1-004;{right[3].upper()}\nsmall-s1-001;\nother;yes\n"
    rows += f"small-s1-002;{right[1]}\n\nsmall-s1-002.png;{right[1]}"
    report = upload(study, f"My answers\nStimulus;Response\n{rows}")
    assert report.notes == [
        "net: 1 unknown stimulus, left out (other).",
        "net: 1 repeated stimulus, with the same answer, which counts once (small-s1-002).",
        "net: 2 missing stimuli, counted as neither right nor wrong (small-s1-001, small-s1-003).",
    ]
    assert of(opened, "net")[["trial", "correct"]].to_numpy().tolist() == [[2, 1], [4, 1]]
    trials = load_dataset(lab, study).models["net"]
    assert (trials.stimulus.tolist(), trials.outcome.tolist()) == ([1, 3], [True, True])


def test_the_template_takes_probabilities(lab, opened, upload, tmp_path):
    study = add_discs(lab, task="intervals", image_ms=[100])
    export(lab, study, "stimuli", tmp_path / "out", simulated=False)
    template = (tmp_path / "out/model-answers.csv").read_bytes()
    assert list(read_csv(template)[0]) == [
        "stimulus",
        "image",
        "image2",
        "response",
        "p_first",
        "p_second",
    ]
    assert all((tmp_path / "out" / row["image2"]).exists() for row in read_csv(template))
    with pytest.raises(Refused, match="Its answers are empty"):
        upload(study, template.decode())
    assert upload(study, template.decode().replace(",,,", ",,0.25,0.75")).notes == []
    rows = of(opened, "net")
    assert set(rows.response) == {"second"}
    assert rows.probability.tolist() == [0.25 + 0.5 * each for each in rows.correct]


@pytest.mark.parametrize("task", ["click", "yes/no"])
def test_an_export_gives_the_same_models_again(lab, opened, upload, task):
    study = add_discs(lab, task=task, named=True, repeats=3, sequences=2, training_runs=[2])
    trials = opened().trials()
    report = upload(study, trials.assign(subject="my " + trials.subject).to_csv())
    assert (report.names, report.notes) == (["my model", "my coin"], [])
    for name in ("model", "coin"):
        own, again = (of(opened, each).drop(columns="subject") for each in (name, f"my {name}"))
        assert own.reset_index(drop=True).equals(again.reset_index(drop=True))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stimulus,answer\n@1,yes", "no column named response"),
        (
            "stimulus,response\n@1,yes\n@1,no",
            "lines 2 and 3: the stimulus small-s1-001 is repeated",
        ),
        ("subject,stimulus,response\na,@1,yes\nb,@1,maybe", "line 3: 'maybe' is not one of"),
        ("subject,stimulus,response\na,@1,yes\ncoin,@1,yes", "the paradigm's own"),
        ("subject,stimulus,response\na,@1,yes\nA,@1,yes", "only in letter case"),
        ("subject,stimulus,response\na,@1,yes\nS001,@1,yes", "pass for a subject"),
        ("stimulus,response\nx.png,yes", "It has x.png, and the study has small-s1-001"),
        ("stimulus,response,p_yes\n@1,yes,0.8", "line 2: .* none for no"),
        ("stimulus,response,probability\n@1,yes,.9\n@2,no,.9\n@3,yes,.9", "cannot be 0.9"),
        ("observer_kind,stimulus,response\nhuman,@1,yes", "no row whose observer_kind is model"),
    ],
)
def test_a_fault_anywhere_adds_no_model(lab, opened, upload, text, cause):
    with pytest.raises(Refused, match=cause):
        upload(add_discs(lab), text.replace("@", "small-s1-00"))
    assert opened().models().model.tolist() == ["model", "coin"]


def test_a_path_stands_for_a_stimulus_only_if_it_could_be_no_other(database_url):
    names = StimulusNames(["cat/1.png", "dog/1.png", "dog/2.png"])
    given = ["1.png", "2.PNG", "cat/2.png", "C:\\data\\cat\\1.png", "dog%2F1.png.png"]
    assert list(map(names.meant_by, given)) == [None, "dog/2.png", None, "cat/1.png", "dog/1.png"]


def test_on_the_page(lab, admin, opened):
    add_study(lab)

    def send(text, file="a.csv", **form):
        form["file"] = (io.BytesIO(text.encode()), file)
        return admin.submit(f"{PAGE}/upload", form).text

    template = admin.get(f"{PAGE}/template.csv").text
    first, second = template.replace(",,", ",1,2"), template.replace(",,", ",3,4", 5)
    for _ in range(2):
        assert "The answers of &lt;b&gt; have been scored" in send(first, model="<b>")
    assert "already, from a.csv" in send(second, model="<b>") and set(of(opened, "<b>").x) == {1}
    page = send(second, model="<b>", replace="on")
    assert "1 missing stimulus" in page and "5 of 6" in page and set(of(opened, "<b>").x) == {3}
    assert "use visavis observe" in send("raise SystemExit", "a.py")
    assert "is now c" in admin.submit(f"{PAGE}/rename", {"model": "<b>", "new_name": "c"}).text
    report = admin.get("/admin/studies/small/data/report").text
    assert "“c” ran elsewhere" in report and "“c” answered 3 of 4 test trials" in report
    assert "has been removed" in admin.submit(f"{PAGE}/remove", {"model": "c"}).text
    assert "has no model named" in admin.submit(f"{PAGE}/remove", {"model": "c"}).text
    history = admin.get("/admin/studies/small/history").text
    assert all(
        f"{each} the model" in history for each in ("added", "replaced", "renamed", "removed")
    )
