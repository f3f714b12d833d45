"""One self-contained HTML file with the methods, figures and tables, which prints on A4."""

from base64 import b64encode
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from visavis.analysis.term_tests import examine
from visavis.exports.methods import describe_analysis, describe_study
from visavis.lab import Lab
from visavis.resources import RESOURCES
from visavis.results.catalogue import Results
from visavis.results.comparing.agreement import matrix_fits_a_page
from visavis.results.comparing.model_choice import model_names, say_few_models, with_few_models
from visavis.results.fitting.priors import say_mean_priors
from visavis.results.fitting.threshold_tables import say_mean_thresholds
from visavis.results.fitting.tracks import say_run_off
from visavis.review.datasets import load_dataset
from visavis.review.fits import fit_missing, stored_priors
from visavis.review.quality import quality_table
from visavis.sessions.records import list_sessions
from visavis.studies.records import Study
from visavis.tabular.paging import fit_to_page
from visavis.tabular.writing import Table

_TABLES = (
    "summary",
    "models",
    "observers",
    "sensitivity-summary",
    "sensitivity",
    "thresholds",
    "threshold-differences",
    "slopes",
    "tracks",
    "sufficiency",
    "effects",
    "confusions",
    "priors",
    "consistency",
    "agreement-model",
)
_LAST_TABLES = ("curves", "sensitivity-curves")
"""They run to pages."""
_LONG_FOR_EACH_MODEL = ("confusions", "agreement-model", "curves", "sensitivity-curves")
_LINE_EM = 46
"""The printed line is 58 em of the tables' type, which is up to a quarter wider than LaTeX's."""


def data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def _table(results: Results, name: str) -> Table | None:
    """One that would run to pages for each of many models has only those of the figures."""
    few_models = say_few_models(results.dataset)
    if not (few_models and name in _LONG_FOR_EACH_MODEL):
        return results.table(name)
    drawn = tuple(model_names(with_few_models(results.dataset)))
    table = replace(results, chosen_models=drawn).table(name)
    return table and replace(table, note=f"{table.note} {few_models}")


def render_document(template: str, **values: object) -> str:
    """A page that stands alone, made with no server."""
    templates = Environment(
        loader=FileSystemLoader(RESOURCES / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return templates.get_template(template).render(**values)


def write_report(lab: Lab, study: Study, path: Path, simulated: bool) -> None:
    """Of the simulated subjects instead of people, if `simulated`: the two are never pooled."""
    dataset = load_dataset(lab, study, "simulated" if simulated else "subjects")
    fitted = None
    if study.paradigm.fitted_model:
        sum(fit_missing(lab, study, dataset))
        fitted, _ = stored_priors(lab, study, dataset)
    examiner = partial(examine, pause=lab.database.give_way)
    results = Results([dataset], fitted=fitted, examiner=examiner)
    with results.testing_meanwhile() if lab.threads > 1 else nullcontext():
        made = {name: _table(results, name) for name in _TABLES if name not in results.claims}
        last_tables = [_table(results, name) for name in _LAST_TABLES]
        figures = [
            (chart, data_url(results.figure_file(name, "svg"), "image/svg+xml"))
            for name in results.figures
            if (chart := results.figure(name))
        ]
    tables = [made[name] if name in made else results.table(name) for name in _TABLES]
    if matrix_fits_a_page(dataset):
        tables.append(results.table("agreement-matrix"))
    left_out = [
        each
        for each in list_sessions(lab, study)
        if each.kind == "human" and each.status != "finished"
    ]
    if left_out and not simulated:
        tables.append(replace(quality_table(lab, study, left_out), title="Sessions left out"))
    tables += last_tables
    conclusions = [
        say_mean_priors(dataset, fitted) if fitted else "",
        f"{say_mean_thresholds(dataset)} {say_run_off(dataset)}".strip(),
        *map(results.conclusion, results.claims),
        results.models_conclusion(),
    ]
    page = render_document(
        "report.html",
        study=study,
        simulated=simulated,
        methods=[
            *describe_study(lab, study, simulated=simulated).split("\n\n"),
            describe_analysis(study, dataset),
        ],
        conclusions=filter(None, conclusions),
        figures=figures,
        tables=[
            (fit_to_page(table.title, table.shown_columns(), _LINE_EM), table.note)
            for table in tables
            if table
        ],
    )
    path.write_bytes(page.encode())
