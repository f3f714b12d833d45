"""The duration, the versions of the texts, and the last screen's comparison."""

from tests.support.labs import add_study, column, stored_rows
from tests.support.subjects import Subject, plan_in
from visavis.store.tables import sessions
from visavis.studies.definition import from_preset
from visavis.studies.lifecycle import create_study, update_study
from visavis_stimuli.registry import presets


def add_discs(lab, design=None, **definition):
    design = {"training_runs": [2], "blocks": 1} | (design or {})
    return add_study(lab, paradigm="discs", design=design, **definition)


def test_the_estimate_follows_the_published_reaction_times(lab, client):
    for name in ("alignments-200", "alignments-100", "alignments-600"):
        create_study(lab, definition := from_preset(name))
        trials_minutes = (
            definition.experiment.trial_count * presets()[name][1].published.mean_rt_s / 60
        )
        minutes = plan_in(client.get(f"/s/{name}").text)["minutes"]
        assert trials_minutes + 2 < minutes < trials_minutes + 11


def test_durations_that_vary_count_and_the_experimenters_figure_stands(lab, client, discs):
    study = add_discs(lab, {"image_ms": [10_000, 50_000], "training_runs": []})
    # Eight trials of 30 s on average, their answers, and under a minute of reading.
    assert plan_in(client.get("/s/small").text)["minutes"] == 6
    update_study(lab, study, study.definition.model_copy(update={"minutes": 45}))
    assert plan_in(client.get("/s/small").text)["minutes"] == 45


def test_each_version_stays_readable(lab, client, admin, discs):
    study = add_discs(lab, texts={"debriefing": "**First**"})
    early = Subject(client).start()
    Subject(client).start()
    update_study(lab, study, study.definition.model_copy(update={"texts": {"debriefing": "Then"}}))
    late = Subject(client).start()
    opening = {"tab": "a", "study": "small", "wording": late.plan["wording"]}
    assert late.call("open", opening).json["wording"] is None
    assert early.call("open", opening).json["wording"]["texts"]["debriefing"] == "**First**"
    assert "texts?version=1" in admin.get("/admin/studies/small/subjects/S001").text
    first, second, third = (admin.get(f"/admin/studies/small/texts?version={n}") for n in (1, 2, 3))
    assert ("<strong>First</strong>" in first.text, "S001, S002." in first.text) == (True, True)
    assert ("version 1 in: debriefing." in second.text, third.status_code) == (True, 404)
    assert "The same as version 2." in admin.get("/admin/studies/small/texts").text


def test_the_comparison_waits_for_the_last_answer_and_leaves_out_training(lab, client, discs):
    add_discs(lab, {"task": "yes/no", "order": "shuffled", "repeats": 4}, compare_with_model=True)
    subject = Subject(client).start().answer(9, choice="yes")
    assert subject.call("exit").status_code == 409
    counts = subject.finish(choice="yes").call("exit").json["comparison"]
    right = sum(column(stored_rows(lab)[2:], "correct"))
    assert (counts, 0 < right < 8) == ({"trials": 8, "right": right, "model_right": 8}, True)
    with lab.database.write() as connection:
        connection.execute(sessions.delete().filter_by(kind="model"))
    assert subject.call("exit").json["comparison"] == {"trials": 8, "right": right}


def test_with_no_right_answers_it_counts_agreement(lab, client):
    design = {"orientation_step_deg": 90, "repeats": 2, "figures": ["A"], "mask_ms": 0}
    design |= {"training_runs": [1], "order": "shuffled"}
    add_study(lab, paradigm="viewpoint", design=design, compare_with_model=True)
    subject = Subject(client).start().finish(choice="egg")
    models = [row["response"] for row in stored_rows(lab, kind="model") if row["phase"] == "test"]
    counts = {"trials": len(models), "same": models.count("egg")}
    assert subject.call("exit").json["comparison"] == counts
    with lab.database.write() as connection:
        connection.execute(sessions.delete().filter_by(kind="model"))
    assert subject.call("exit").json["comparison"] is None


def test_no_comparison_unless_asked_for(lab, client, discs):
    add_discs(lab)
    assert "comparison" not in Subject(client).start().finish(choice="yes").call("exit").json


def test_an_adaptive_session_is_compared_on_its_own_trials(lab, client):
    design = {"order": "adaptive", "adaptive_trials": 10, "repeats": [5]}
    add_study(lab, design=design, compare_with_model=True)
    counts = Subject(client).start().finish().call("exit").json["comparison"]
    models = {row["stimulus"]: int(row["correct"]) for row in stored_rows(lab, kind="model")}
    seen = [row["stimulus"] for row in stored_rows(lab) if row["phase"] == "test"]
    assert (counts["trials"], counts["model_right"]) == (10, sum(map(models.get, seen)))
