"""The contour detector on an uploaded file, which is not kept."""

import io

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from visavis.errors import Refused
from visavis.tools.angles import CONVENTIONS, UNITS, Angles
from visavis.tools.detection import detect_in_file, readable_suffixes

pages = Blueprint("detector", __name__)


@pages.route("/detector", methods=["GET", "POST"])
def page() -> ResponseReturnValue:
    found = error = None
    neighbours = request.form.get("neighbours", 6, int)
    angles = Angles(
        request.form.get("convention", Angles.convention), request.form.get("unit") or None
    )
    if request.method == "POST":
        upload = request.files["file"]
        try:
            file = io.BytesIO(upload.read())
            found = detect_in_file(file, upload.filename or "", neighbours, angles)
        except Refused as refusal:
            error = str(refusal)
    shown = render_template(
        "admin/detector.html",
        found=found,
        error=error,
        accept=",".join(readable_suffixes()),
        neighbours=neighbours,
        angles=angles,
        conventions=CONVENTIONS,
        units=UNITS,
    )
    return shown, 422 if error else 200
