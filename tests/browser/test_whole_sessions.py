"""From consent to download, by real clicks and keys."""

import json
import re
import subprocess

import numpy as np
import pytest

from tests.support.browser import (
    CONTINUE,
    answer,
    click_image,
    download,
    finish,
    go_on_to,
    log_in,
    wait_for,
)
from tests.support.labs import (
    add_study,
    column,
    delete_studies_still_building,
    geometry_of,
    read_csv,
    stored_rows,
)
from tests.support.server import VISAVIS, Server, environment
from tests.support.wheel import install_wheel
from visavis.sessions.records import list_sessions
from visavis.studies.stimuli import list_sequence_trials


@pytest.mark.long
def test_the_papers_experiment_on_the_first_start_of_an_installed_wheel(tmp_path, page):
    installed = install_wheel(tmp_path)
    with Server(tmp_path / "data", command=(installed, "serve")) as server:
        delete_studies_still_building(tmp_path / "data")
        export = [
            installed,
            "export",
            "alignments-200",
            "--format=stimuli",
            "--out",
            tmp_path / "shown",
        ]
        subprocess.run([*export, "--data", tmp_path / "data"], env=environment(), check=True)
        page.goto(f"{server.url}/s/alignments-200")
        clicks, breaks = [], []
        while (screen := go_on_to(page, "stimulus", "feedback", "pause", "done")) != "done":
            if screen != "stimulus":
                breaks.append((screen, len(clicks), page.locator("figure img").count()))
                page.click(CONTINUE)
                continue
            elements = read_csv(
                (tmp_path / f"shown/alignments-200-s1-{len(clicks) + 1:03d}.csv").read_bytes()
            )
            on_path = "1" if len(clicks) % 3 else "0"
            chosen = next(each for each in elements if each["on_path"] == on_path)
            clicks.append([float(chosen[name]) for name in ("x", "y", "on_path")])
            click_image(page, *clicks[-1][:2])
        assert breaks == [
            ("feedback", 5, 5),
            ("feedback", 15, 10),
            ("pause", 57, 0),
            ("pause", 99, 0),
        ]

        log_in(page, server.url)
        page.click("text=Alignments among 200 elements")
        page.click("nav >> text=Results")
        assert re.search(r"S001\s+126\s+0\.667", page.inner_text("#table-observers"))
        curves = download(page, page.locator("#figure-curves >> text=SVG")).decode()
        assert all(words in curves for words in (">Subjects<", ">Model<"))
        assert "1 subject" in page.inner_text("#figure-curves figcaption")
        page.click("nav >> text=Agreement")
        cell = page.inner_text("#table-agreement-matrix tbody")
        page.click("nav >> text=Data")
        rows = read_csv(download(page, page.locator("text=Trials (CSV)")))
        assert page.request.get(f"{server.url}/admin/studies/alignments-200/data/report").ok

    own = [row for row in rows if row["subject"] == "S001"]
    stored = np.transpose([column(own, name) for name in ("x", "y", "correct")])
    assert stored == pytest.approx(np.array(clicks), abs=0.1)
    assert len(own) == 141
    assert column(own, "onset_source", str).count("presentation") > 100
    assert np.median(column(own, "gap_ms")) == pytest.approx(500, abs=17)
    model = {row["stimulus"]: row["correct"] for row in rows if row["subject"] == "model"}
    k = sum(row["correct"] == model[row["stimulus"]] for row in own if row["phase"] == "test")
    assert re.search(rf"S001\s+\({k}, ", cell)


class TestTimedTrials:
    @pytest.mark.long
    def test_a_known_light_prior_is_recovered_through_browser_database_and_export(
        self, lab, server, page, tmp_path
    ):
        quick = {"gap_ms": 0, "fixation_ms": 0, "image_ms": 17, "mask_ms": 0, "training_runs": []}
        study = add_study(lab, paradigm="light", design=quick)
        orientation_deg = np.array(
            [each.conditions["orientation_deg"] for each in list_sequence_trials(lab, study)]
        )
        # Light from 35° to the right: the specification's curve for 25° left, turned by 60°.
        table = [0.930, 0.950, 0.908, 0.756, 0.467, 0.201, 0.081, 0.058, 0.107, 0.274, 0.573, 0.823]
        narrow = np.interp(orientation_deg + 60, np.arange(0, 360, 30), table, period=360)
        answers = np.zeros(len(narrow), dtype=bool)
        for level in np.unique(orientation_deg):
            trials = np.flatnonzero(orientation_deg == level)
            answers[trials[: round(len(trials) * narrow[trials[0]])]] = True
        page.goto(f"{server.url}/s/small")
        for says_narrow in answers:
            go_on_to(page, "choice")
            page.keyboard.press("ArrowLeft" if says_narrow else "ArrowRight")
        wait_for(page, "done")
        export = [
            VISAVIS,
            "export",
            "small",
            "--out",
            tmp_path / "t.csv",
            "--data",
            lab.settings.data_folder,
        ]
        subprocess.run(export, env=environment(), check=True)
        fits = json.loads(
            subprocess.check_output([VISAVIS, "fit", "light", tmp_path / "t.csv", "--json"])
        )["fits"]
        assert fits[0]["subject"] == "S001"
        assert (fits[0]["light_bias_deg"], fits[0]["light_sd_deg"]) == pytest.approx(
            (-35, 40), abs=4
        )

    @pytest.mark.parametrize("paradigm", ["light", "viewpoint", "interaction"])
    def test_phases_come_in_order_and_early_or_held_keys_do_not_answer(
        self, lab, server, page, paradigm
    ):
        study = add_study(
            lab,
            paradigm=paradigm,
            design={"orientation_step_deg": 90, "repeats": 1, "training_runs": [3]},
        )
        page.goto(f"{server.url}/s/small")
        go_on_to(page, "instructions")
        page.evaluate("""() => {
            window.screens = [];
            new MutationObserver(() => screens.push(document.body.dataset.screen))
                .observe(document.body, {attributeFilter: ["data-screen"]});
        }""")
        page.click(CONTINUE)
        page.keyboard.down("ArrowLeft")
        wait_for(page, "choice")
        page.keyboard.down("ArrowLeft")  # The key's auto-repeat.
        page.keyboard.up("ArrowLeft")
        assert page.evaluate("screens")[-5:] == ["gap", "fixation", "image", "mask", "choice"]
        first, second = study.task.choices
        page.dblclick(f"[data-choice={second}]")
        answer(page, 2)
        wait_for(page, "pause")
        rows = stored_rows(lab)
        assert [(row["response"], row["input"]) for row in rows] == [
            (second, "mouse"),
            *[(first, "keyboard")] * 2,
        ]
        timing = study.design
        assert min(abs(shown_ms - timing.image_ms) for shown_ms in column(rows, "shown_ms")) < 9
        assert min(column(rows, "rt_ms")) > timing.image_ms

    def test_a_brief_array_is_masked_and_then_clicked_in_an_empty_frame(self, lab, server, page):
        study = add_study(
            lab, design={"presentation_ms": 2500, "mask_ms": 200, "training_runs": []}
        )
        page.goto(f"{server.url}/s/small")
        go_on_to(page, "image")
        page.mouse.click(683, 384)
        wait_for(page, "stimulus")
        assert page.locator("#stage img").count() == 0
        geometry = geometry_of(lab, list_sessions(lab, study)[0].sequence_id, 1)
        click_image(page, *(geometry[axis][geometry["path"][0]] for axis in "xy"))
        assert finish(page) == 3
        assert stored_rows(lab)[0]["correct"] == "1"
