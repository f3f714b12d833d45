"""A study's settings as a short study file, which reads back as the same study."""

import re
import tomllib
from typing import Any

import tomli_w
from pydantic_core import to_jsonable_python

from visavis.errors import Refused
from visavis_stimuli.design import Design
from visavis_stimuli.placing import is_of_another_choice, placing_of

MAX_FILE_BYTES = 200_000
_LINE_LENGTH = 100
_SPREAD_LIST = re.compile(r"^(.+ = )\[\n((?:    .+,\n)+)\]$", re.MULTILINE)


def design_values(design: Design) -> dict[str, Any]:
    """Without the defaults of what was not chosen, such as the staircase of a fixed order."""
    values = design.model_dump(mode="json", exclude={"contents"}, exclude_none=True, warnings=False)
    placing = placing_of(type(design))
    idle = [
        (name, to_jsonable_python(field.get_default(call_default_factory=True)))
        for name, field in type(design).model_fields.items()
        if is_of_another_choice(name, placing, values) and not field.is_required()
    ]
    return dict(setting for setting in values.items() if setting not in idle)


def as_toml(values: dict[str, Any]) -> str:
    """With each short list on one line, where tomli-w gives every item its own."""
    spread = tomli_w.dumps(values, multiline_strings=True)
    short = _SPREAD_LIST.sub(_on_one_line, spread)
    # A text of several lines could hold something that looks like a list.
    return short if tomllib.loads(short) == tomllib.loads(spread) else spread


def _on_one_line(found: re.Match[str]) -> str:
    items = (line.strip().removesuffix(",") for line in found[2].split("\n")[:-1])
    line = f"{found[1]}[{', '.join(items)}]"
    return line if len(line) <= _LINE_LENGTH else found[0]


def toml_values(content: bytes, source: str) -> dict[str, Any]:
    if len(content) > MAX_FILE_BYTES:
        raise Refused(f"{source} is larger than {MAX_FILE_BYTES:,} bytes, the limit for a study.")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeError:
        raise Refused(f"{source} is not UTF-8 text. Save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise Refused(f"{source}: {error}") from None
