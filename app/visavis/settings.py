"""Settings: `config.py`, then the data folder's `config.py`, then VISAVIS_* variables."""

import ast
import os
from pathlib import Path
from typing import Annotated, Any

from platformdirs import user_data_path
from pydantic import Field

from visavis.errors import Refused
from visavis.resources import RESOURCES
from visavis.validation import Checked, check, shaped

_Rate = Annotated[
    str, shaped(r"\d+ per (\d+ )?(second|minute|hour|day)s?", 'must be like "10 per 5 minutes"')
]


class Settings(Checked):
    data_folder: Path
    host: str
    port: int = Field(ge=1, le=65535)
    database_url: str = Field(repr=False)
    admin_password: str = Field(repr=False)
    public_url: Annotated[
        str, shaped(r"(https?://[^/?#\s]+[^?#\s]*)?", "must be like https://example.org/lab")
    ]
    proxies: int = Field(ge=0)
    built_in_studies: bool
    place_timeout_minutes: float = Field(gt=0)
    login_limit: _Rate
    start_limit: _Rate
    image_cache_mb: float = Field(gt=0)


def find_data_folder(given: Path | None) -> Path:
    return (given or user_data_path("visavis", appauthor=False)).resolve()


def load_settings(data_folder: Path | None = None, **options: Any) -> Settings:
    """`options` come from the command line; those that are not None win over all else."""
    folder = find_data_folder(data_folder)
    values = _read_config(RESOURCES / "config.py")
    names = list(values)
    if (folder / "config.py").exists():
        values |= _read_config(folder / "config.py")
    for name in names:
        values[name] = os.environ.get(f"VISAVIS_{name.upper()}", values[name])
    values |= {name: value for name, value in options.items() if value is not None}
    return check(Settings, values | {"data_folder": folder})


def _read_config(path: Path) -> dict[str, Any]:
    values = {}
    try:
        for statement in ast.parse(path.read_bytes()).body:
            match statement:
                case ast.Assign(targets=[ast.Name(id=name)], value=value):
                    values[name.lower()] = ast.literal_eval(value)
                case ast.Expr(value=ast.Constant()):
                    pass
                case _:
                    raise ValueError(f"line {statement.lineno}")
    except (SyntaxError, ValueError) as error:
        raise Refused(f"{path} may hold only lines like NAME = literal ({error}).") from None
    return values
