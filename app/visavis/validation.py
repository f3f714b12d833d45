"""Checking what comes from outside: forms, files and requests."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from visavis.errors import Refused

ModelT = TypeVar("ModelT", bound=BaseModel)

# By the type of pydantic's error, and filled in from its context.
_PLAIN_WORDS = {
    "missing": "is missing",
    "extra_forbidden": "is not a known name",
    "greater_than": "must be more than {gt}",
    "greater_than_equal": "must be {ge} or more",
    "less_than": "must be less than {lt}",
    "less_than_equal": "must be {le} or less",
    "multiple_of": "must be a multiple of {multiple_of}",
    "literal_error": "must be {expected}",
    "string_too_short": "cannot be empty",
    "string_too_long": "can have at most {max_length} characters",
    "too_short": "needs {min_length} or more values",
    "too_long": "can have at most {max_length} values",
    "string_type": "must be text",
    "list_type": "must be a list",
    **dict.fromkeys(["dict_type", "model_type"], "must be a section with names and values"),
    **dict.fromkeys(["bool_type", "bool_parsing"], "must be true or false"),
    **dict.fromkeys(["int_type", "int_parsing", "int_from_float"], "must be a whole number"),
    **dict.fromkeys(
        ["float_type", "float_parsing", "finite_number"],
        "must be a number, with a point for decimals",
    ),
}


def storable(text: str) -> str:
    if "\0" in text:  # Postgres cannot hold it.
        raise Refused("Text cannot contain a NUL character.")
    return text


Text = Annotated[str, AfterValidator(storable)]


def shaped(pattern: str, rule: str) -> AfterValidator:
    """For text that must match `pattern`. People are told the `rule`, which says it in words."""

    def matching(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(rule)
        return text

    return AfterValidator(matching)


class Checked(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def describe(error: ValidationError, labels: Mapping[str, str] | None = None) -> str:
    """Each fault with its place, but never the value, which may be private."""
    faults = []
    for fault in error.errors():
        place = ".".join(part[:50] for part in fault["loc"] if isinstance(part, str))
        place = (labels or {}).get(place, place)
        faults.append(f"{place}: {_plainly(fault)}" if place else _plainly(fault))
    return "; ".join(list(dict.fromkeys(faults))[:5])


def _plainly(fault: ErrorDetails) -> str:
    if fault["type"] not in _PLAIN_WORDS:
        return fault["msg"].removeprefix("Value error, ")
    limits = {name: str(value).removesuffix(".0") for name, value in fault.get("ctx", {}).items()}
    each = "each value " if fault["loc"] and isinstance(fault["loc"][-1], int) else ""
    return each + _PLAIN_WORDS[fault["type"]].format(**limits)


def check(model: type[ModelT], data: dict[str, Any] | bytes) -> ModelT:
    """Validates a mapping, or JSON without converting between its types."""
    try:
        if isinstance(data, bytes):
            return model.model_validate_json(data, strict=True)
        return model.model_validate(data)
    except ValidationError as error:
        raise Refused(describe(error)) from None
