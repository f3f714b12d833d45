"""The contour detector on an uploaded file, which is not kept."""

import io

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from visavis.errors import Refused
from visavis.tools.detection import IMAGE_SUFFIXES, TABLE_SUFFIXES, detect_in_file

pages = Blueprint("detector", __name__)


@pages.route("/detector", methods=["GET", "POST"])
def page() -> ResponseReturnValue:
    found = error = None
    neighbours = request.form.get("neighbours", 6, int)
    if request.method == "POST":
        upload = request.files["file"]
        try:
            found = detect_in_file(io.BytesIO(upload.read()), upload.filename or "", neighbours)
        except Refused as refusal:
            error = str(refusal)
    accept = ",".join(IMAGE_SUFFIXES + TABLE_SUFFIXES)
    shown = render_template(
        "admin/detector.html", found=found, error=error, accept=accept, neighbours=neighbours
    )
    return shown, 422 if error else 200
