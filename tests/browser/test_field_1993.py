"""The classic contour experiment, from keys to export and d′."""

from statistics import NormalDist

import numpy as np
import pytest

from tests.support.browser import go_on_to, log_in, wait_for
from tests.support.labs import add_study, column, read_csv, stored_rows
from tests.support.programs import eventually
from visavis.studies.definition import from_preset

KEYS = {"first": "ArrowLeft", "second": "ArrowRight"}
OTHER = {"first": "second", "second": "first"}


@pytest.mark.long
def test_keys_reach_the_export_and_d_prime_through_a_reload_and_an_outage(lab, server, new_page):
    # Only the number of trials is cut: each still takes its 3.5 s.
    design = from_preset("field-1993").design.model_dump() | {"repeats": [2], "training_runs": []}
    study = add_study(lab, design=design)
    right = [stimulus.answer for _, stimulus in study.experiment.sequence(study.seed, 1)]
    firsts, seconds = ([at for at, each in enumerate(right) if each == name] for name in KEYS)
    mistakes = {firsts[1], seconds[0], seconds[4]}
    given = [OTHER[each] if at in mistakes else each for at, each in enumerate(right)]

    page = new_page()
    page.goto(f"{server.url}/s/small")
    for at, choice in enumerate(given):
        if at == 2:
            wait_for(page, "image")
            page.evaluate("new Promise(requestAnimationFrame)")  # By then it counts as shown.
            page.reload()
        go_on_to(page, "image")
        page.keyboard.press(KEYS[OTHER[choice]])  # Too early to count.
        wait_for(page, "choice")
        if at == 5:
            eventually(lambda: page.wait_for_timeout(20) or len(stored_rows(lab)) == 5)
            page.context.set_offline(True)
        if at == 9:
            assert len(stored_rows(lab)) == 5
            page.context.set_offline(False)
        page.keyboard.press(KEYS[choice])
    wait_for(page, "done")

    admin = new_page()
    log_in(admin, server.url)

    def rows_of(path):
        rows = read_csv(admin.request.get(f"{server.url}/admin/studies/small/{path}").body())
        return [row for row in rows if row["subject"] == "S001"]

    rows = rows_of("data/csv")
    assert (column(rows, "response", str), column(rows, "answer", str)) == (given, right)
    assert column(rows, "correct") == [at not in mistakes for at in range(12)]
    assert column(rows, "showings") == [1, 1, 2] + [1] * 9
    assert sorted(column(rows, "turn_deg")) == sorted([0, 15, 30, 45, 60, 75] * 2)
    durations_ms = np.array([row["durations_ms"].split("|") for row in rows], float)
    assert np.median(durations_ms, axis=0) == pytest.approx([500, 500, 1000, 500, 1000], abs=34)

    (sensitivity,) = rows_of("tables/sensitivity.csv")
    z_hits, z_false_alarms = (NormalDist().inv_cdf((count + 0.5) / 7) for count in (5, 2))
    expected = (z_hits - z_false_alarms) / 2**0.5
    assert float(sensitivity["d_prime"]) == pytest.approx(expected, abs=1e-3)
