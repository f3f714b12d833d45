"""The history of a study, of a deleted one, and of the whole lab."""

from flask import Blueprint, abort, render_template
from flask.typing import ResponseReturnValue

from visavis.accounts import entries
from visavis.accounts.actors import require_administrator
from visavis.web.admin.shared import keeping_query, one_page, study, study_blueprint, table_download
from visavis.web.services import lab

ENTRIES_PER_PAGE = 100
pages = Blueprint("history", __name__)
one = study_blueprint("one", "/history")
pages.register_blueprint(one)


@one.get("")
def index() -> ResponseReturnValue:
    return _page(study().id)


@one.get("/history.csv")
def as_file() -> ResponseReturnValue:
    table = entries.as_table(entries.entries(lab(), study().id))
    return table_download(table, f"{study().name}-history", "csv")


@pages.get("/deleted/<int:study_id>")
def of_deleted(study_id: int) -> ResponseReturnValue:
    names = {each.study_id: each.study_name for each in entries.deletions(lab())}
    if study_id not in names:
        abort(404, "You were a member of no such deleted study.")
    return _page(study_id, deleted=names[study_id])


@pages.get("/history")
def of_lab() -> ResponseReturnValue:
    require_administrator()
    return _page(None)


def _page(study_id: int | None, deleted: str | None = None) -> str:
    places = range(entries.count_entries(lab(), study_id))
    shown, page, page_count = one_page(places, ENTRIES_PER_PAGE)
    return render_template(
        "admin/history.html",
        entries=entries.entries(lab(), study_id, shown[0] if shown else 0, ENTRIES_PER_PAGE),
        deleted=deleted,
        page=page,
        page_count=page_count,
        keeping_query=keeping_query,
    )
