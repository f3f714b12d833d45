"""A newcomer's way in: a picture of each preset, and a form that folds the rest away."""

import base64
import re

import pytest

from tests.support.browser import pixels
from visavis.studies.definition import from_preset
from visavis.web.admin.form_layout import lay_out
from visavis.web.admin.study_form import (
    OPENING_DEFAULTS,
    form_values,
    opening_defaults,
    section_models,
)
from visavis_stimuli.placing import MODELS, STIMULI, TIMING
from visavis_stimuli.registry import paradigms, presets

MOST_IN_VIEW = 20


def laid_out(preset="alignments-200", error="", **changes):
    definition = from_preset(preset)
    values = form_values(definition) | {OPENING_DEFAULTS: opening_defaults(definition)}
    return lay_out(definition.implementation, values | changes, error)


def open_folds(layout):
    return [title for title, fold in layout.folds.items() if fold.is_open]


@pytest.mark.parametrize("database_url", [""], ids=["sqlite"])
def test_every_preset_has_its_picture(admin):
    sources = re.findall(r'<img src="(.*?)"', admin.get("/admin/new").text)
    assert len(sources) == len(presets())
    for source in sources:
        png = base64.b64decode(re.search(r'base64,(.*?)"', admin.get(source).text)[1])
        assert pixels(png).std() > 1, source
    assert admin.get("/admin/presets/unknown.svg").status_code == 404


@pytest.mark.parametrize("preset", presets())
def test_a_preset_opens_with_few_fields_and_no_open_fold(preset):
    layout = laid_out(preset)
    always = [each for fields in layout.in_view.values() for each in fields if not each.conditions]
    assert len(always) <= MOST_IN_VIEW
    assert open_folds(layout) == []


def test_a_fold_opens_for_a_changed_value_or_an_error():
    assert open_folds(laid_out(**{"design.fixation_ms": "300"})) == [TIMING]
    assert open_folds(laid_out(error="Use fewer, or raise the frequency to 0.2.")) == [STIMULI]
    assert open_folds(laid_out(**{"models.noisy": "on"})) == [MODELS]
    assert laid_out(**{"texts.consent": "Mine", "texts.agree": "Yes"}).changed_texts == ["agree"]


@pytest.mark.parametrize("name", paradigms())
def test_places_name_fields_that_exist(name):
    models = section_models(paradigms()[name])
    known = {prefix + field for prefix, model in models.items() for field in model.model_fields}
    for prefix, model in models.items():
        for field, place in getattr(model, "placing", {}).items():
            named = [field, *place.when[:1], *place.unless[:1]]
            assert {each if "." in each else prefix + each for each in named} <= known
