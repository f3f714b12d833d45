"""The calls that look at a design. It comes as JSON, since a plug-in's may not pickle."""

from visavis.jobs.sizing import Size, check_room, measure
from visavis.lab import Lab
from visavis.studies.covers import Cover, cover
from visavis.studies.definition import Definition
from visavis.studies.gallery import Gallery, gallery
from visavis.studies.preview import Preview, preview, sequence_checks
from visavis.studies.records import files_of, find_study
from visavis_stimuli.paradigm import Check


def preview_with_size(lab: Lab, definition_json: str) -> tuple[Preview, Size]:
    definition = Definition.model_validate_json(definition_json)
    return preview(definition), measure(lab, definition)


def cover_of(lab: Lab, preset: str) -> Cover:
    return cover(preset)


def gallery_of(lab: Lab, definition_json: str) -> Gallery:
    definition = Definition.model_validate_json(definition_json)
    return gallery(definition, files_of(lab, definition))


def size_that_fits(lab: Lab, definition_json: str) -> Size:
    return check_room(lab, Definition.model_validate_json(definition_json))


def checks_of_sequence(lab: Lab, study_name: str, sequence: int) -> list[Check]:
    return sequence_checks(lab, find_study(lab, study_name), sequence)
