import time
from dataclasses import replace

import numpy as np
import pytest
from sqlalchemy import select

from tests.support.labs import add_study
from visavis.observers.simulating import simulate_subjects
from visavis.results.fitting.priors import fit_observer, pool_subjects, priors_chart, readable_table
from visavis.review import fits as stored_fits
from visavis.review.datasets import load_dataset
from visavis.review.fits import fit_missing, stored_priors
from visavis.store.tables import fits

PAGE = "/admin/studies/small"


@pytest.fixture
def database_url():
    return ""


@pytest.fixture
def study(lab):
    design = {"orientation_step_deg": 45, "repeats": 10, "training_runs": []}
    made = add_study(lab, paradigm="light", design=design)
    sum(simulate_subjects(lab, made, 3, 1))
    return made


@pytest.fixture
def dataset(lab, study):
    return load_dataset(lab, study, "simulated")


def answered_so_far(dataset, count):
    trials = dataset.trials
    return replace(dataset, table=trials.where(trials.stimulus < count))


def a_minute_later(monkeypatch):
    later = time.time() + stored_fits.PROVISIONAL_S + 1
    monkeypatch.setattr(stored_fits.time, "time", lambda: later)


def test_fits_show_while_people_answer_and_then_catch_up(lab, study, dataset, monkeypatch):
    sum(fit_missing(lab, study, answered_so_far(dataset, 60)))
    ahead = answered_so_far(dataset, 70)
    priors, waiting = stored_priors(lab, study, ahead)
    assert (waiting, priors.pooled[0].trials) == (0, 180)
    assert "not fitted yet" in readable_table(ahead, priors).note

    a_minute_later(monkeypatch)
    assert stored_priors(lab, study, ahead)[1] == sum(fit_missing(lab, study, ahead)) == 4
    priors, waiting = stored_priors(lab, study, ahead)
    assert (waiting, priors.behind, priors.pooled[0].trials) == (0, 0, 210)
    with lab.database.read() as connection:
        assert len(connection.execute(select(fits)).all()) == 4


def test_a_finished_session_is_never_shown_by_an_earlier_fit(lab, study, dataset):
    sum(fit_missing(lab, study, answered_so_far(dataset, 79)))
    priors, waiting = stored_priors(lab, study, dataset)
    assert (waiting, priors.by_observer) == (4, {})


def test_there_is_no_pool_or_figure_of_some_of_the_subjects(lab, study, dataset):
    fitting = fit_missing(lab, study, dataset)
    assert [next(fitting) for _ in range(3)] == [1, 1, 1]
    priors, waiting = stored_priors(lab, study, dataset)
    assert (waiting, priors.pooled, priors_chart(dataset, priors, False)) == (1, [], None)


def test_a_failed_fit_is_shown_with_its_cause_and_tried_again(
    lab, study, dataset, admin, monkeypatch
):
    def fail_on_one(dataset, observer):
        if dataset.trials.observers[observer] == "simulated002":
            raise ArithmeticError("The matrix is singular")
        return fit_observer(dataset, observer)

    with monkeypatch.context() as patched:
        patched.setattr(stored_fits, "fit_observer", fail_on_one)
        sum(fit_missing(lab, study, dataset))
    page = admin.get(f"{PAGE}/results?who=simulated").text
    assert "data-progress" not in page
    assert "the fit failed (The matrix is singular): simulated002." in page
    assert stored_priors(lab, study, dataset)[0].pooled[0].trials == 160

    a_minute_later(monkeypatch)
    assert stored_priors(lab, study, dataset)[1] == sum(fit_missing(lab, study, dataset)) == 1
    assert not stored_priors(lab, study, dataset)[0].failures


def test_fits_of_the_first_release_are_made_again(lab, study, dataset):
    old = '[{"condition": {}, "trials": 80, "estimates": {}, "solution": [0, 1, 0.5]}]'
    rows = [
        {"study_id": study.id, "key": f"v1 session {at} trials 80", "session_id": at, "result": old}
        for at in dataset.session_ids
    ]
    with lab.database.write() as connection:
        connection.execute(fits.insert(), rows)
    assert stored_priors(lab, study, dataset)[1] == sum(fit_missing(lab, study, dataset)) == 4
    assert stored_priors(lab, study, dataset)[0].pooled[0].subjects["light_sd_deg"] == 3


def test_a_guesser_is_named_and_not_drawn(dataset):
    trials = dataset.trials
    guesser = trials.observer == trials.observers.index("simulated003")
    outcome = np.where(guesser, np.random.default_rng(0).random(len(guesser)) < 0.5, trials.outcome)
    dataset = replace(dataset, table=replace(trials, outcome=outcome))
    own = {name: fit_observer(dataset, at) for at, name in enumerate(trials.observers)}
    chart = priors_chart(dataset, pool_subjects(dataset, own), singles=True)
    assert "guessing" in chart.caption
    assert "simulated003" in chart.caption
    assert [len(panel.series[0].y) for panel in chart.panels] == [2] * 4
