"""Figures and tables: on the page, and as files."""

from flask import Response, abort, render_template, request
from flask.typing import ResponseReturnValue

from visavis.figures.charts import FORMATS
from visavis.lab.results import agreement
from visavis.lab.results.catalogue import Results
from visavis.lab.results.stored import load_dataset
from visavis.lab.results.stored_fits import stored_priors
from visavis.lab.sessions import list_sessions
from visavis.lab.studies import Study, all_studies
from visavis.web.admin.shared import download, study, study_blueprint, table_download, who
from visavis.web.services import lab, services

pages = study_blueprint("results")


@pages.app_template_global()
def has_simulated_subjects() -> bool:
    return any(session.kind == "simulated" for session in list_sessions(lab(), study()))


def _comparable() -> list[Study]:
    own = study()
    if own.paradigm.fitted_model:
        return []
    return [
        each
        for each in all_studies(lab())
        if each.paradigm is own.paradigm and each.id != own.id and each.built
    ]


def _results() -> tuple[Results, int]:
    """For the options in the query; and the number of fits still to do."""
    if not study().built:
        abort(409, "This study is still being built. Its overview shows the progress.")
    others = [each for each in _comparable() if each.name in request.args.getlist("with")]
    datasets = [load_dataset(lab(), each, who()) for each in (study(), *others)]
    fitted, waiting = None, 0
    if study().paradigm.fitted_model:
        fitted, waiting = stored_priors(lab(), study(), datasets[0])
        if waiting:
            services().fitter.request(study(), datasets[0])
    results = Results(
        datasets,
        bars="paper" if request.args.get("bars") == "paper" else "nested",
        singles="singles" in request.args,
        page=min(max(request.args.get("page", 1, int), 1), agreement.page_count(datasets[0])),
        fitted=fitted,
    )
    return results, waiting


@pages.get("/results")
def curves() -> ResponseReturnValue:
    results, waiting = _results()
    return render_template(
        "admin/results.html",
        results=results,
        waiting=waiting,
        comparable=_comparable(),
    )


@pages.get("/fitting")
def fitting() -> ResponseReturnValue:
    results, waiting = _results()
    return {"left": waiting, "of": len(results.dataset.trials.observers) + 1}


@pages.get("/agreement")
def agreement_page() -> ResponseReturnValue:
    results, _ = _results()
    dataset, observer = results.dataset, request.args.get("observer")
    return render_template(
        "admin/agreement.html",
        results=results,
        page_count=agreement.page_count(dataset),
        fits_on_page=agreement.matrix_fits_a_page(dataset),
        observer=agreement.one_observer_table(dataset, observer)
        if observer in dataset.trials.observers
        else None,
    )


@pages.get("/figures/<figure>.<file_format>")
def figure(figure: str, file_format: str) -> ResponseReturnValue:
    content = _results()[0].figure_file(figure, file_format)
    if "download" in request.args:
        return download(content, f"{_stem()}-{figure}.{file_format}")
    return Response(content, mimetype=FORMATS[file_format])


@pages.get("/tables/<table>.<file_format>")
def table(table: str, file_format: str) -> ResponseReturnValue:
    results, waiting = _results()
    if waiting and table.startswith("priors"):
        abort(409, f"{waiting} fits are still being made. Try again shortly.")
    return table_download(results.table(table), f"{_stem()}-{table}", file_format)


def _stem() -> str:
    return study().name if who() == "subjects" else f"{study().name}-{who()}"
