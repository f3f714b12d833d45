"""What the results pages say of whom they include, and what they let one download."""

from tests.support.labs import add_study, read_csv
from tests.support.subjects import Subject
from visavis.observers.simulating import simulate_subjects

STUDY = "/admin/studies/small"


def test_only_those_with_a_test_trial_are_counted(lab, client, admin):
    add_study(lab)
    Subject(client).start().finish(gap_ms=0, rt_ms=320)  # Unflagged, however fast this runs.
    for answers in (3, 2, 0):
        Subject(client).start().answer(answers)
    rows = read_csv(admin.get(f"{STUDY}/tables/summary.csv?who=everyone").data)
    said = "small: 2 subjects, of whom 1 unfinished (left out: 2 with no test trial)."
    assert (rows[0]["count"], rows[0]["included"]) == ("2", said)


def test_a_pooled_download_is_named_after_every_study(lab, admin):
    for name in ("small", "other"):
        sum(simulate_subjects(lab, add_study(lab, name), 2, seed=0))
    for path in ("tables/observers.csv", "figures/studies.txt"):
        reply = admin.get(f"{STUDY}/{path}?who=simulated&with=other")
        assert "small+other-simulated-" in reply.headers["Content-Disposition"]
        assert "other: 2 simulated subjects" in reply.text


def test_no_figure_is_handed_out_without_its_fits(lab, admin, monkeypatch):
    monkeypatch.setattr("visavis.jobs.delegating.Worker.request", lambda *_, **__: None)
    study = add_study(lab, paradigm="light", design={"repeats": 1, "training_runs": []})
    sum(simulate_subjects(lab, study, 1, seed=0))
    for file in ("priors.svg?", "curves.pdf?download=1&", "each-subject.svg?singles=on&"):
        reply = admin.get(f"{STUDY}/figures/{file}who=simulated")
        assert (reply.status_code, "still being made" in reply.text) == (409, True)
    assert admin.get(f"{STUDY}/figures/curves.svg?who=simulated").status_code == 200
