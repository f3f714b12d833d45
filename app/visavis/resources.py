"""Where the templates, static files, migrations and default settings are."""

from pathlib import Path

_INSTALLED = Path(__file__).parent / "_data"
RESOURCES = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2]
