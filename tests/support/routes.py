"""Every route of the URL map that needs a login, so that a new one is tested unasked."""

from flask import url_for
from werkzeug.routing import IntegerConverter

PUBLIC = ("static", "home", "health", "login.", "subject.", "api.", "demon.")
_EXAMPLES = {"name": "small", "label": "S001", "file_format": "csv", "format_name": "csv"}


def private_routes(app, **examples):
    """The endpoint, a method and an address of each."""
    with app.test_request_context():
        return [
            (rule.endpoint, method, _address(rule, _EXAMPLES | examples))
            for rule in app.url_map.iter_rules()
            if not rule.endpoint.startswith(PUBLIC)
            for method in sorted(rule.methods - {"OPTIONS"})
        ]


def _address(rule, examples):
    values = {
        name: examples.get(name, 1 if isinstance(converter, IntegerConverter) else "x")
        for name, converter in rule._converters.items()
    }
    return url_for(rule.endpoint, **values)
