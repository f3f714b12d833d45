"""Downloads of a whole study."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from flask import Response, abort, render_template, request, send_file
from flask.typing import ResponseReturnValue

from visavis.lab.exports.formats import FORMATS, export
from visavis.lab.exports.trial_rows import csv_chunks, dictionary
from visavis.web.admin.shared import study, study_blueprint
from visavis.web.services import lab

pages = study_blueprint("data", "/data")


@pages.get("")
def index() -> ResponseReturnValue:
    return render_template(
        "admin/data.html", formats=FORMATS, dictionary=dictionary(study().paradigm)
    )


@pages.get("/<format_name>")
def download(format_name: str) -> ResponseReturnValue:
    if format_name not in FORMATS:
        abort(404)
    simulated = "simulated" in request.args
    if format_name == "csv":
        response = Response(csv_chunks(lab(), study(), simulated=simulated), mimetype="text/csv")
        response.headers.set("Content-Disposition", "attachment", filename=f"{study().name}.csv")
        return response
    scratch = TemporaryDirectory()
    path = Path(scratch.name) / f"{study().name}-{format_name}{FORMATS[format_name].suffix}"
    export(lab(), study(), format_name, path, simulated=simulated)
    if path.is_dir():
        path = Path(shutil.make_archive(str(path), "zip", path.parent, path.name))
    response = send_file(path, as_attachment=True)
    response.direct_passthrough = False  # Otherwise nothing is called on closing.
    response.call_on_close(scratch.cleanup)
    return response
