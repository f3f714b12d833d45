"""The study form's calls. A definition comes as JSON, since a plug-in's design may not pickle."""

from functools import partial

from visavis.jobs.sizing import Size, check_room, measure
from visavis.lab import Lab
from visavis.store.materials import read_file
from visavis.studies.definition import Definition
from visavis.studies.gallery import Gallery, gallery
from visavis.studies.preview import Preview, preview


def preview_with_size(lab: Lab, definition_json: str) -> tuple[Preview, Size]:
    definition = Definition.model_validate_json(definition_json)
    return preview(definition), measure(lab, definition)


def gallery_of(lab: Lab, definition_json: str) -> Gallery:
    definition = Definition.model_validate_json(definition_json)
    return gallery(definition, partial(read_file, lab.database))


def size_that_fits(lab: Lab, definition_json: str) -> Size:
    return check_room(lab, Definition.model_validate_json(definition_json))
