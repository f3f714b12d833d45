"""The built-in models that a study asks for: in its file, the tables under `[models]`."""

import re
import unicodedata
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError

from visavis.errors import Refused
from visavis.validation import describe
from visavis_stimuli.experiment import Experiment
from visavis_stimuli.paradigm import AnyParadigm, Rival

MAX_NAME_LENGTH = 80
MAX_BUILT_IN = 50
OBSERVER = "observer"
"""The setting that says which built-in a model is, if its name does not."""
_LIKE_A_SUBJECT = re.compile(r"(s|pilot|simulated)\d{3,}", re.IGNORECASE)


def _from_names(value: Any) -> Any:
    """A plain list of names asks for each with its defaults."""
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return {name: {} for name in value}
    return value


BuiltInModels = Annotated[
    dict[str, dict[str, Any]], BeforeValidator(_from_names), Field(max_length=MAX_BUILT_IN)
]
"""Each one's settings, by the model's name."""


def check_model_name(typed: str) -> str:
    """Returns it as it is stored."""
    name = " ".join(unicodedata.normalize("NFC", typed).split())
    if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable()):
        raise Refused(f"A model's name needs 1 to {MAX_NAME_LENGTH} printable characters.")
    if _LIKE_A_SUBJECT.fullmatch(name):
        raise Refused(f"{name!r} would pass for a subject. Give the model another name.")
    return name


def rival_of(paradigm: AnyParadigm, name: str, settings: dict[str, Any]) -> Rival:
    kinds = {each.name: each for each in paradigm.rivals}
    parameters = dict(settings)
    kind = str(parameters.pop(OBSERVER, name))
    if kind not in kinds:
        known = f"There are: {', '.join(kinds)}." if kinds else "This paradigm has none."
        raise Refused(f"There is no built-in model named {kind[:100]!r}. {known}")
    fields = kinds[kind].model_fields
    if unknown := parameters.keys() - fields.keys():
        known = ", ".join(fields) or "none"
        raise Refused(f"The model {name} has no parameter {min(unknown)[:100]!r}. It has: {known}.")
    try:
        return kinds[kind].model_validate(parameters)
    except ValidationError as error:
        labels = {key: f"{field.title} ({key})" for key, field in fields.items()}
        raise Refused(f"The model {name}: {describe(error, labels)}.") from None


def settings_of(name: str, rival: Rival) -> dict[str, Any]:
    """With every parameter written out, so that the study file tells what was run."""
    return ({} if name == rival.name else {OBSERVER: rival.name}) | rival.model_dump(mode="json")


def check_built_in_models(experiment: Experiment, asked: BuiltInModels) -> None:
    paradigm, design = experiment.paradigm, experiment.design
    taken = {name.casefold() for name in paradigm.observers(design)}
    for name, settings in asked.items():
        if check_model_name(name) != name or name.casefold() in taken:
            raise Refused(
                f"A built-in model cannot be named {name!r}: that is taken or ill-spaced."
            )
        taken.add(name.casefold())
        if not rival_of(paradigm, name, settings).is_defined_for(design):
            raise Refused(
                f"The model {name} is not defined for this design, whose task is "
                f"{experiment.task.kind}. Leave it out."
            )
