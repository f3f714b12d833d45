"""Imported by the process that servers are forked from, to do what each would do first."""

import gc
from importlib import import_module
from unittest.mock import Mock

from tests.support.programs import ROOT
from tests.support.shortcuts import take_shortcuts
from visavis.figures import drawing
from visavis.settings import load_settings
from visavis.web.app import create_app
from visavis_stimuli.registry import paradigms

for name in (
    *("tests.support.forking", "pytest", "visavis.web.server", "visavis.store.postgres"),
    *("markdown_it", "scipy.spatial", "sqlalchemy.dialects.postgresql"),
):
    import_module(name)
paradigms()
take_shortcuts()
drawing.warm_up()
_templates = create_app(Mock(settings=load_settings(ROOT / "tests"))).jinja_env
for name in _templates.list_templates(["html"]):
    _templates.get_template(name)
gc.freeze()
