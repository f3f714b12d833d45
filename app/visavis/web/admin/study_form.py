"""The study form, made from the fields of the definition and of the paradigm's design."""

import csv
import json
import re
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from inspect import isclass
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ValidationError

from visavis.errors import Refused
from visavis.studies.built_in_models import OBSERVER, rival_of, settings_of
from visavis.studies.definition import Definition, from_preset
from visavis.validation import describe
from visavis_stimuli.paradigm import AnyParadigm, Rival
from visavis_stimuli.registry import presets

Values = Mapping[str, str]
"""As a browser sends them, so a switch that is off has none."""
MAIN_TEXTS = ("consent", "instructions", "debriefing")
OPENING_DEFAULTS = "opening_defaults"
OF_THE_TEXTS = ("design.", "texts.", "language", "text_format", OPENING_DEFAULTS)
"""The starts of the fields that decide what subjects read."""
_MODEL_KIND = "model-observer."
_OWN_TO_A_DESIGN = ("design.", "texts.")


@dataclass(frozen=True)
class FormField:
    name: str
    label: str
    help: str
    kind: Literal[
        "text",
        "number",
        "optional",
        "list",
        "number or list",
        "switch",
        "select",
        "labels",
        "hidden",
    ]
    options: tuple[str, ...]
    has_decimals: bool = False


def section_models(paradigm: AnyParadigm) -> dict[str, type[BaseModel]]:
    """By the prefix of their fields' names: the definition, and each model that it holds."""
    held = {
        f"{name}.": field.annotation
        for name, field in Definition.model_fields.items()
        if isclass(field.annotation) and issubclass(field.annotation, BaseModel)
    }
    return {"": Definition, **held, "design.": paradigm.design_type}


def sections(paradigm: AnyParadigm) -> dict[str, list[FormField]]:
    return {
        prefix.rstrip("."): [
            _field(prefix + name, field.title, field.description or "", field.annotation)
            if field.title
            else FormField(prefix + name, name, "", "hidden", ())
            for name, field in model.model_fields.items()
            if field.title or model is paradigm.design_type
        ]
        for prefix, model in section_models(paradigm).items()
    }


@dataclass(frozen=True)
class ModelTick:
    """A built-in model that the form offers, with its parameters."""

    name: str
    kind: type[Rival]

    @property
    def tick(self) -> FormField:
        label = self.name if self.name == self.kind.name else f"{self.name} ({self.kind.name})"
        return FormField(f"models.{self.name}", label, self.kind.summary, "switch", ())

    @property
    def kind_field(self) -> str:
        return _MODEL_KIND + self.name

    @property
    def parameters(self) -> dict[str, FormField]:
        return {
            key: _field(
                f"model-{key}.{self.name}", own.title or key, own.description or "", own.annotation
            )
            for key, own in self.kind.model_fields.items()
        }


def model_ticks(paradigm: AnyParadigm, values: Mapping[str, str]) -> list[ModelTick]:
    """Each rival under its own name, and under any other that the study has given it."""
    kinds = {each.name: each for each in paradigm.rivals}
    named = {
        name.removeprefix(_MODEL_KIND): kinds[kind]
        for name, kind in values.items()
        if name.startswith(_MODEL_KIND) and kind in kinds
    }
    return [ModelTick(*each) for each in (kinds | named).items()]


def _model_values(definition: Definition) -> dict[str, str]:
    asked = definition.models
    values = {_MODEL_KIND + name: str(own.get(OBSERVER, name)) for name, own in asked.items()}
    for each in model_ticks(definition.implementation, values):
        settings = each.kind().model_dump(mode="json") | asked.get(each.name, {})
        texts = {
            field.name: text_of(field, settings[key]) for key, field in each.parameters.items()
        }
        texts[each.tick.name] = text_of(each.tick, each.name in asked)
        texts[each.kind_field] = each.kind.name
        values |= {name: text for name, text in texts.items() if text is not None}
    return values


def _read_models(paradigm: AnyParadigm, form: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    return {
        each.name: settings_of(each.name, rival_of(paradigm, each.name, _typed_for(each, form)))
        for each in model_ticks(paradigm, form)
        if each.tick.name in form
    }


def _typed_for(tick: ModelTick, form: Mapping[str, str]) -> dict[str, object]:
    typed = {key: _parsed(field, form) for key, field in tick.parameters.items()}
    return typed | {OBSERVER: tick.kind.name}


def form_values(definition: Definition) -> dict[str, str]:
    """As a browser would send them."""
    data = definition.model_dump(mode="json")
    values = {f"texts.{key}": text for key, text in definition.all_texts.items()}
    values["questions"] = json.dumps(
        [each.model_dump(exclude_none=True) for each in definition.questions], ensure_ascii=False
    )
    for section, fields in sections(definition.implementation).items():
        for field in fields:
            value = (data[section] if section else data)[field.name.rpartition(".")[2]]
            if (text := text_of(field, value)) is not None:
                values[field.name] = text
    values |= _model_values(definition)
    return values


def text_of(field: FormField, value: Any) -> str | None:
    """None if a browser would send nothing."""
    if field.kind == "hidden":
        return json.dumps(value)
    if field.kind == "labels":
        return ", ".join(map(_quoted, value))
    return None if value is False or value is None else _written(value)


def read_form(paradigm: AnyParadigm, form: Mapping[str, str]) -> Definition:
    data: dict[str, Any] = {"paradigm": paradigm.name, "questions": _questions(form)}
    data["models"] = _read_models(paradigm, form)
    labels = dict.fromkeys(sections(paradigm), "") | {"questions": "Questions"}
    for section, fields in sections(paradigm).items():
        values = {field.name.rpartition(".")[2]: _parsed(field, form) for field in fields}
        data |= {section: values} if section else values
        labels |= {field.name: field.label for field in fields}
    try:
        defaults = Definition.model_validate(data).all_texts
        return Definition.model_validate(data | {"texts": _own_texts(form, defaults)})
    except ValidationError as error:
        raise Refused(describe(error, labels)) from None


def read_part(
    paradigm: AnyParadigm, form: Mapping[str, str], starts: tuple[str, ...]
) -> Definition:
    """From the fields whose names start so, whatever state the rest of the form is in."""
    usual = form_values(from_preset(next(iter(presets()))))
    others = {name: text for name, text in usual.items() if not name.startswith(_OWN_TO_A_DESIGN)}
    typed = {name: text for name, text in form.items() if name.startswith(starts)}
    return read_form(paradigm, others | typed)


def _questions(form: Mapping[str, str]) -> object:
    try:
        return json.loads(form.get("questions", "[]"))
    except (ValueError, RecursionError):
        raise Refused("This form is incomplete. Load it again.") from None


def _own_texts(form: Mapping[str, str], defaults: Mapping[str, str]) -> dict[str, str]:
    """A text left at the default that the form was opened with follows the design."""
    opened_with = form.get(OPENING_DEFAULTS, "").split()
    typed = {key: form.get(f"texts.{key}", "").replace("\r\n", "\n").strip() for key in defaults}
    return {
        key: text
        for key, text in typed.items()
        if text not in ("", defaults[key]) and digest(key + text) not in opened_with
    }


def opening_defaults(definition: Definition) -> str:
    return " ".join(digest(key + text) for key, text in definition.default_texts.items())


def digest(text: str) -> str:
    return f"{zlib.crc32(' '.join(text.split()).encode()):x}"


def label_of(paradigm: AnyParadigm, name: str) -> str:
    section, _, model = name.partition(".")
    if section == "models" or section.startswith("model-"):
        return f"Model {model}" + section.removeprefix("models").replace("model-", ": ")
    labels = {field.name: field.label for fields in sections(paradigm).values() for field in fields}
    labels["questions"] = "Questions"
    return (
        labels.get(name) or f"Text “{name.removeprefix('texts.').replace('_', ' ').capitalize()}”"
    )


def _field(name: str, label: str, help_text: str, annotation: Any) -> FormField:
    if get_origin(annotation) is Literal:
        return FormField(name, label, help_text, "select", get_args(annotation))
    if get_origin(annotation) is list and str in (
        *get_args(annotation),
        *get_args(*get_args(annotation)),
    ):
        return FormField(name, label, f"{help_text} Separate with commas.", "labels", ())
    if lists := [each for each in (annotation, *get_args(annotation)) if get_origin(each) is list]:
        (item,) = get_args(lists[0])
        has_decimals = float in (item, *get_args(item))
        kind: Literal["list", "number or list"] = (
            "list" if lists[0] is annotation else "number or list"
        )
        return FormField(name, label, f"{help_text} Separate with commas.", kind, (), has_decimals)
    if annotation is bool:
        return FormField(name, label, help_text, "switch", ())
    if type(None) in get_args(annotation):
        return FormField(name, label, help_text, "optional", ())
    return FormField(name, label, help_text, "text" if annotation is str else "number", ())


def _written(value: object) -> str:
    if isinstance(value, list):
        return ", ".join(map(_written, value))
    if value is True:
        return "on"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _quoted(label: str) -> str:
    return '"' + label.replace('"', '""') + '"' if re.search('[,"]', label) else label


def _parsed(field: FormField, form: Mapping[str, str]) -> object:
    text = form.get(field.name, "").strip()
    if field.kind == "switch":
        return field.name in form
    if field.kind == "labels":
        cells = next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
        return [cell for cell in cells if cell.strip()]
    if field.kind == "hidden":
        try:
            return json.loads(text)
        except ValueError:
            raise Refused("This form is incomplete. Load it again.") from None
    if field.kind == "number or list" and _may_be_thousands(text) and not field.has_decimals:
        raise Refused(
            f"{field.label}: write thousands with no separator, and a comma and a space between "
            "two values."
        )
    if field.kind in ("list", "number or list"):
        if field.has_decimals and _may_have_decimal_commas(text):
            raise Refused(
                f"{field.label}: write decimals with a point, and a space after each comma."
            )
        return [_number_if_whole(item) for item in re.split(r"[\s,;]+", text) if item]
    return (text or None) if field.kind == "optional" else text


def _may_be_thousands(text: str) -> bool:
    """As "1,500" and "200, 1 500" may. "50,100,200" is plainly a list."""
    return any(re.fullmatch(r"\d{1,2}[,\s]\d{3}", item) for item in re.split(r"[,;]\s+", text))


def _may_have_decimal_commas(text: str) -> bool:
    """As "22,5" and "9, 22,5" may. A rising list such as "9,22,45" plainly has none."""
    if re.fullmatch(r"\d+(\.\d+)?(,\d+(\.\d+)?){2,}", text):
        levels = [float(item) for item in text.split(",")]
        return levels != sorted(levels)
    return re.search(r"\d,\d", text) is not None


def _number_if_whole(item: str) -> object:
    return int(item) if re.fullmatch(r"[+-]?\d{1,9}", item) else item
