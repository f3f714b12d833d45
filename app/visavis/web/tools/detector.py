"""The contour detector on an uploaded file, which is not kept."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from visavis.errors import Refused
from visavis.jobs.detecting import detect_upload
from visavis.tools.angles import CONVENTIONS, UNITS, Angles
from visavis.tools.detection import readable_suffixes
from visavis.web.services import lab, services

pages = Blueprint("detector", __name__)


@pages.route("/detector", methods=["GET", "POST"])
def page() -> ResponseReturnValue:
    services().worker.warm_up()
    found = error = None
    neighbours = request.form.get("neighbours", 6, int)
    angles = Angles(
        request.form.get("convention", Angles.convention), request.form.get("unit") or None
    )
    if request.method == "POST":
        upload = request.files["file"]
        try:
            with lab().scratch() as folder:
                path, name = folder / "upload", upload.filename or ""
                upload.save(path)
                found = services().worker.call(detect_upload, path, name, neighbours, angles)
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
