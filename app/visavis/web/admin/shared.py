"""What the experimenter's views have in common."""

import io
import math
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from subprocess import list2cmdline
from typing import Any, TypeVar
from urllib.parse import parse_qs, urlencode, urlsplit

from flask import Blueprint, Response, abort, flash, g, redirect, request, send_file, url_for
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from visavis.errors import Refused, Unavailable
from visavis.results.catalogue import TABLE_FORMATS
from visavis.results.dataset import WHO_LABELS, Who
from visavis.settings import find_data_folder
from visavis.studies.records import Study, find_study, while_unchanged
from visavis.tabular.writing import Table
from visavis.web.errors import explain
from visavis.web.services import lab
from visavis_stimuli.paradigm import AnyParadigm
from visavis_stimuli.registry import paradigms

MAX_UPLOAD_BYTES = 64_000_000
Item = TypeVar("Item")


def study_blueprint(name: str, path: str = "") -> Blueprint:
    """Its views find their study with `study()`, and links to them need not name it."""
    pages = Blueprint(name, __name__, url_prefix=f"/studies/<name>{path}")

    @pages.url_value_preprocessor
    def take_name(_: str | None, values: dict[str, str] | None) -> None:
        g.study_name = (values or {}).pop("name")

    @pages.url_defaults
    def give_name(_: str, values: dict[str, str]) -> None:
        values.setdefault("name", g.get("study_name"))

    @pages.context_processor
    def for_templates() -> dict[str, object]:
        # An error page is rendered here too, when there is no such study or no database.
        found = g.get("study")
        return {
            "study": found,
            "who": who(),
            "who_labels": WHO_LABELS,
            "keeping_query": keeping_query,
            "command": command,
        }

    @pages.before_request
    def load_study() -> None:
        g.study = find_study(lab(), g.study_name)

    pages.register_error_handler(Exception, _explain_redesign)
    return pages


def _explain_redesign(error: Exception) -> ResponseReturnValue:
    """A page that fails because its study was replaced under it says so, and logs nothing."""
    if isinstance(error, Refused | Unavailable | HTTPException):
        return explain(error)
    if "study" not in g:
        raise error
    try:
        with while_unchanged(lab(), study()):
            raise error
    except (Refused, Unavailable) as refusal:
        return explain(refusal)


def keeping_query(endpoint: str, **values: Any) -> str:
    """A link with this page's options, so that a download shows what the page does.

    A value of None drops that option.
    """
    url = urlsplit(url_for(endpoint, **values))
    query = request.args.to_dict(flat=False) | parse_qs(url.query)
    query = {name: own for name, own in query.items() if values.get(name, "") is not None}
    return url._replace(query=urlencode(query, doseq=True)).geturl()


def command(*words: str) -> str:
    """As it must be typed to reach this lab."""
    folder = lab().settings.data_folder
    place = () if folder == find_data_folder(None) else ("--data", str(folder))
    return (list2cmdline if os.name == "nt" else shlex.join)(["visavis", *words, *place])


def study() -> Study:
    found: Study = g.study
    return found


def who() -> Who:
    return next((each for each in WHO_LABELS if each == request.args.get("who")), "subjects")


def chosen_models(names: Sequence[str]) -> tuple[str, ...]:
    """Those of `names` that the query asks for. An old link may name a model that has gone."""
    return tuple(name for name in names if name in request.args.getlist("models"))


def one_page(items: Sequence[Item], size: int) -> tuple[Sequence[Item], int, int]:
    """The items of the page asked for, its number, and the number of pages."""
    count = max(1, math.ceil(len(items) / size))
    page = min(max(request.args.get("page", 1, int), 1), count)
    return items[(page - 1) * size : page * size], page, count


@contextmanager
def reported(success: str) -> Iterator[None]:
    """Says on the next page how an action went."""
    try:
        yield
    except Refused as refusal:
        flash(str(refusal), "error")
    else:
        flash(success, "success")


@contextmanager
def uploaded() -> Iterator[tuple[Path, str]]:
    """The form's file, in a scratch folder of its own; and what its sender calls it."""
    file = request.files["file"]
    with lab().scratch() as folder:
        file.save(path := folder / "upload")
        yield path, PureWindowsPath(file.filename or "").name[-100:]


def posted_paradigm() -> AnyParadigm:
    return paradigms().get(request.form["paradigm"]) or abort(400, "There is no such paradigm.")


def to_new_draft(name: str, advice: str = "Pilot it, then open it.") -> ResponseReturnValue:
    flash(f"The study has been created as a draft. {advice}", "success")
    return redirect(url_for("admin.studies.one.overview", name=name), 303)


def download(content: bytes, file_name: str) -> Response:
    return send_file(io.BytesIO(content), as_attachment=True, download_name=file_name)


def table_download(table: Table | None, stem: str, file_format: str) -> Response:
    if table is None or file_format not in TABLE_FORMATS:
        abort(404, "These data have no such table.")
    return download(TABLE_FORMATS[file_format](table).encode(), f"{stem}.{file_format}")
