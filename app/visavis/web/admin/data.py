"""Downloads of a whole study."""

import io
from contextlib import ExitStack
from pathlib import Path

from flask import abort, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue

from visavis.exports.columns import columns_of
from visavis.exports.downloads import write_download
from visavis.exports.formats import FORMATS
from visavis.web.admin.shared import study, study_blueprint
from visavis.web.services import lab, services

pages = study_blueprint("data", "/data")


@pages.get("")
def index() -> ResponseReturnValue:
    services().worker.warm_up()
    dictionary = columns_of(lab(), study()).dictionary()
    return render_template("admin/data.html", formats=FORMATS, dictionary=dictionary)


@pages.get("/<format_name>")
def download(format_name: str) -> ResponseReturnValue:
    """Written whole first, and sent with its length: a download that is cut short then fails."""
    if format_name not in FORMATS:
        abort(404)
    with ExitStack() as cleanup:
        folder = cleanup.enter_context(lab().scratch())
        simulated = "simulated" in request.args
        path = services().worker.call(write_download, study().id, format_name, simulated, folder)
        file = _PassingFile(path, cleanup.pop_all())
    media_type = "text/csv" if path.suffix == ".csv" else None
    response = send_file(
        file, media_type, as_attachment=True, download_name=path.name, conditional=False
    )
    response.content_length = path.stat().st_size
    # A page cannot otherwise tell that a download has begun.
    response.set_cookie(f"ready-{format_name}", "1", 60, path=url_for(".index"), samesite="Lax")
    return response


class _PassingFile(io.FileIO):
    """Cleans up after itself, once it has been sent."""

    def __init__(self, path: Path, cleanup: ExitStack) -> None:
        super().__init__(str(path))
        self._cleanup = cleanup

    def close(self) -> None:
        super().close()
        self._cleanup.close()
