"""Checking what comes from outside: forms, files and requests."""

from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from visavis.errors import Refused

ModelT = TypeVar("ModelT", bound=BaseModel)


def storable(text: str) -> str:
    if "\0" in text:  # Postgres cannot hold it.
        raise Refused("Text cannot contain a NUL character.")
    return text


Text = Annotated[str, AfterValidator(storable)]


class Checked(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def describe(error: ValidationError, labels: Mapping[str, str] | None = None) -> str:
    """Each fault with its place, but never the value, which may be private."""
    faults = []
    for fault in error.errors()[:5]:
        place = ".".join(part[:50] for part in fault["loc"] if isinstance(part, str))
        place = (labels or {}).get(place, place)
        message = fault["msg"].removeprefix("Value error, ")
        faults.append(f"{place}: {message}" if place else message)
    return "; ".join(faults)


def check(model: type[ModelT], data: dict[str, Any] | bytes) -> ModelT:
    """Validates a mapping, or JSON without converting between its types."""
    try:
        if isinstance(data, bytes):
            return model.model_validate_json(data, strict=True)
        return model.model_validate(data)
    except ValidationError as error:
        raise Refused(describe(error)) from None
