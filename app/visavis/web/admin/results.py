"""Figures and tables: on the page, and as files."""

from dataclasses import replace
from typing import cast

from flask import Response, abort, g, render_template, request
from flask.typing import ResponseReturnValue

from visavis.analysis.sigmoids import SIGMOIDS, Family
from visavis.analysis.term_tests import Hypothesis, Tests
from visavis.figures.charts import FORMATS, WIDTHS_MM
from visavis.jobs.testing_claims import examine_in_steps
from visavis.results import slices
from visavis.results.catalogue import Results
from visavis.results.comparing import agreement, sharing
from visavis.results.comparing.model_choice import model_names
from visavis.results.dataset import Dataset, is_included, pooled, say_flagged, with_axes
from visavis.results.fitting import each_subject, thresholds
from visavis.results.specification import MAX_GUESS, Fitting
from visavis.results.testing.claims import Claim
from visavis.review.datasets import load_dataset
from visavis.review.fits import stored_priors
from visavis.sessions.records import list_sessions
from visavis.studies.records import Study, all_studies
from visavis.web.admin.shared import chosen_models, download, study, study_blueprint, who
from visavis.web.services import lab, services

pages = study_blueprint("results")
_WAIT_FOR_TURN_S = 1


@pages.app_template_global()
def has_simulated_subjects() -> bool:
    return any(session.kind == "simulated" for session in list_sessions(lab(), study()))


@pages.app_template_global()
def say_who_is_flagged() -> str:
    everyone, chosen = list_sessions(lab(), study()), who()
    shown = (each for each in everyone if is_included(chosen, each.kind, each.status))
    return say_flagged(each.quality_flags for each in shown).strip()


@pages.context_processor
def for_templates() -> dict[str, object]:
    return {"widths_mm": WIDTHS_MM, "all_models": _all_models}


def _all_models(results: Results) -> list[str]:
    return model_names(pooled(*results.studies))


def _comparable() -> list[Study]:
    own = study()
    if own.paradigm.fitted_model:
        return []
    runnable = [each for each in all_studies(lab()) if each.built and not each.problem]
    return [
        each
        for each in runnable
        if each.paradigm.name == own.paradigm.name
        and (each.task.kind, each.task.choices) == (own.task.kind, own.task.choices)
        and each.id != own.id
    ]


def _examine_in_worker(hypothesis: Hypothesis) -> Tests:
    return services().worker.call(examine_in_steps, hypothesis)


def _fitting(dataset: Dataset) -> Fitting:
    """The form keeps a log axis when x changes. Where that cannot be, the page says why."""
    family = cast(Family, request.args.get("family") or "logistic")
    guess = request.args.get("guess", type=float)
    if guess is None and request.args.get("guess"):
        abort(400, "Chance must be a rate, such as 0.5.")
    fitting = Fitting(family, {"on": True, "off": False}.get(request.args.get("log", "")), guess)
    g.why_not_log = fitting.is_log and slices.why_not_log(dataset)
    if g.why_not_log:
        return replace(fitting, log_x=False, family="logistic" if family == "weibull" else family)
    return fitting


def _results() -> tuple[Results, int]:
    """For the options in the query; and the number of fits still to do."""
    if not study().built:
        abort(409, "This study is still being built. Its overview shows the progress.")
    others = [each for each in _comparable() if each.name in request.args.getlist("with")]
    g.pooled_with = others  # For the history of downloads.
    datasets = [load_dataset(lab(), each, who()) for each in (study(), *others)]
    fitted, waiting = None, 0
    if study().paradigm.fitted_model:
        fitted, waiting = stored_priors(lab(), study(), datasets[0])
        if waiting:
            services().worker.request(study(), "fit", who=who())
    x, by = request.args.get("x") or None, tuple(filter(None, request.args.getlist("by")))
    results = Results(
        datasets,
        bars="paper" if request.args.get("bars") == "paper" else "nested",
        singles="singles" in request.args,
        page=max(request.args.get("page", 1, int), 1),
        fitted=fitted,
        examiner=_examine_in_worker,
        x=x,
        by=by,
        added=tuple(filter(None, request.args.getlist("add"))),
        fitting=_fitting(with_axes(pooled(*datasets), x, by)),
        width="one-column" if request.args.get("width") == "one-column" else "two-column",
        chosen_models=chosen_models(model_names(pooled(*datasets))),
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
        page_count=each_subject.page_count(results.dataset),
        x_columns=slices.plottable_columns(results.dataset),
        by_columns=slices.splittable_columns(results.dataset),
        unused_columns=slices.unused_conditions(results.dataset),
        families=SIGMOIDS if thresholds.fit_thresholds(results.dataset) else {},
        max_guess=MAX_GUESS,
    )


@pages.get("/claims/<claim>")
def claim_part(claim: str) -> ResponseReturnValue:
    """A part of the Results page, which asks for it once the rest is shown."""
    results, _ = _results()
    if claim not in list(Claim):
        abort(404)
    # Only a page that is still open asks again, and it may find the answer made by then.
    if not services().turn_to_test.acquire(timeout=_WAIT_FOR_TURN_S):
        return "", 202
    try:
        conclusion, found = results.conclusion(Claim(claim)), results.table(claim)
    finally:
        services().turn_to_test.release()
    return render_template("admin/claim.html", claim=claim, conclusion=conclusion, table=found)


@pages.get("/fitting")
def fitting() -> ResponseReturnValue:
    results, waiting = _results()
    return {"left": waiting, "of": len(results.dataset.trials.observers)}


@pages.get("/models")
def models_page() -> ResponseReturnValue:
    results, _ = _results()
    return render_template("admin/models.html", results=results)


@pages.get("/agreement")
def agreement_page() -> ResponseReturnValue:
    results, _ = _results()
    dataset, observer = results.dataset, request.args.get("observer")
    names = [dataset.trials.observers[at] for at in dataset.trials.count_by_observer().nonzero()[0]]
    return render_template(
        "admin/agreement.html",
        results=results,
        page_count=sharing.page_count(dataset),
        fits_on_page=agreement.matrix_fits_a_page(dataset),
        observer_names=names,
        observer=agreement.one_observer_table(dataset, observer) if observer in names else None,
    )


@pages.get("/figures/<figure>.<file_format>")
def figure(figure: str, file_format: str) -> ResponseReturnValue:
    results, waiting = _results()
    is_download = "download" in request.args or file_format not in FORMATS
    # The page shows the curves meanwhile, beside its notice. A file would say nothing of that.
    if figure in ("priors", "each-subject") or (figure == "curves" and is_download):
        _refuse_while_fitting(waiting)
    content = results.figure_file(figure, file_format)
    if is_download:
        return download(content, f"{_stem(results)}-{figure}.{file_format}")
    return Response(content, mimetype=FORMATS[file_format])


@pages.get("/tables/<table>.<file_format>")
def table(table: str, file_format: str) -> ResponseReturnValue:
    results, waiting = _results()
    if table.startswith("priors"):
        _refuse_while_fitting(waiting)
    content = results.table_file(table, file_format)
    return download(content, f"{_stem(results)}-{table}.{file_format}")


def _refuse_while_fitting(waiting: int) -> None:
    if waiting:
        abort(409, f"The fits are still being made ({waiting:,} to go). Try again shortly.")


def _stem(results: Results) -> str:
    """Of a download's name: whose data it holds, and along which columns."""
    names = "+".join(each.name for each in results.studies)
    wanted = results.dataset.specification
    scale = "log" if wanted.fitting.log_x else ""
    parts = [names, who() if who() != "subjects" else "", scale, wanted.x]
    return "-".join(filter(None, [*parts, *(f"by-{name}" for name in wanted.by)]))
