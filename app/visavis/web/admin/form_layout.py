"""Which fields of the study form are in view, and which are folded away."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic_core import to_jsonable_python

from visavis.web.admin.study_form import (
    MAIN_TEXTS,
    OPENING_DEFAULTS,
    FormField,
    ModelTick,
    Values,
    digest,
    model_ticks,
    section_models,
    sections,
    text_of,
)
from visavis_stimuli.paradigm import AnyParadigm, Design
from visavis_stimuli.placing import MODELS, Place, placing_of


@dataclass(frozen=True)
class Placed:
    field: FormField
    section: str
    fold: str
    conditions: str
    """JSON for `fields.js`, which hides the field while it does not apply; or empty."""
    default: str


@dataclass(frozen=True)
class Fold:
    fields: list[Placed]
    is_open: bool


@dataclass(frozen=True)
class Layout:
    in_view: dict[str, list[Placed]]
    """By section."""
    folds: dict[str, Fold]
    """By title."""
    hidden: list[FormField]
    changed_texts: list[str]
    """Beyond the main ones. They get a fold of their own, as the others are over a hundred."""


def lay_out(paradigm: AnyParadigm, values: Values, error: str) -> Layout:
    """A fold is open if the error speaks of one of its fields, or if one has been changed."""
    ticks = model_ticks(paradigm, values)
    placed = [*_placed(paradigm), *_placed_models(ticks)]
    usual = _nearest_start(paradigm, placed, values)
    in_view: dict[str, list[Placed]] = defaultdict(list)
    folded: dict[str, list[Placed]] = defaultdict(list)
    for each in placed:
        if not each.fold:
            in_view[each.section].append(each)
    for each in sorted(placed, key=lambda each: each.section != "design"):
        if each.fold:
            folded[each.fold].append(each)

    def needs_a_look(field: FormField) -> bool:
        return _differs(field.name, values, usual) or _is_named_in(error, field)

    folds = {
        title: Fold(fields, any(needs_a_look(each.field) for each in fields))
        for title, fields in folded.items()
    }
    hidden = [
        field
        for fields in sections(paradigm).values()
        for field in fields
        if field.kind == "hidden"
    ]
    hidden += [FormField(each.kind_field, "", "", "hidden", ()) for each in ticks]
    return Layout(dict(in_view), folds, hidden, _changed_texts(values))


def _changed_texts(values: Values) -> list[str]:
    defaults = values.get(OPENING_DEFAULTS, "").split()
    texts = {
        name.removeprefix("texts."): text
        for name, text in values.items()
        if name.startswith("texts.")
    }
    return [
        key
        for key, text in texts.items()
        if key not in MAIN_TEXTS and text.strip() and digest(key + text) not in defaults
    ]


def _placed(paradigm: AnyParadigm) -> Iterator[Placed]:
    models = section_models(paradigm).items()
    for (section, fields), (prefix, model) in zip(sections(paradigm).items(), models, strict=True):
        placing = placing_of(model)
        for field in sorted(fields, key=_is_in_every_design):
            if field.kind != "hidden":
                own_name = field.name.removeprefix(prefix)
                place, declared = placing.get(own_name, Place()), model.model_fields[own_name]
                default = (
                    None
                    if declared.is_required()
                    else declared.get_default(call_default_factory=True)
                )
                conditions = _conditions(place, prefix)
                yield Placed(field, section, place.fold, conditions, _text(field, default))


def _placed_models(ticks: list[ModelTick]) -> Iterator[Placed]:
    for each in ticks:
        yield Placed(each.tick, "models", MODELS, "", "")
        if_ticked, defaults = _conditions(Place(when=(each.tick.name, "on")), ""), each.kind()
        for name, field in each.parameters.items():
            yield Placed(field, "models", MODELS, if_ticked, _text(field, getattr(defaults, name)))


def _is_in_every_design(field: FormField) -> bool:
    """Those come after the paradigm's own, which say what the study is about."""
    section, _, name = field.name.partition(".")
    return section == "design" and name in Design.model_fields


def _conditions(place: Place, prefix: str) -> str:
    stated = [
        {
            "name": rule[0] if "." in rule[0] else prefix + rule[0],
            "values": rule[1:],
            "wanted": wanted,
        }
        for rule, wanted in ((place.when, True), (place.unless, False))
        if rule
    ]
    return json.dumps(stated) if stated else ""


def _text(field: FormField, value: object) -> str:
    return "" if value is None else text_of(field, to_jsonable_python(value)) or ""


def _nearest_start(paradigm: AnyParadigm, placed: list[Placed], values: Values) -> Values:
    """The values of the preset from which the form differs least, or else the defaults."""
    defaults = {each.field.name: each.default for each in placed}
    of_design = [each.field for each in placed if each.section == "design"]
    starts = [
        defaults
        | {
            field.name: _text(field, getattr(preset.design, field.name.removeprefix("design.")))
            for field in of_design
        }
        for preset in paradigm.presets
    ]
    return min(
        starts,
        key=lambda start: sum(_differs(name, values, start) for name in start),
        default=defaults,
    )


def _differs(name: str, values: Values, usual: Values) -> bool:
    return values.get(name, "").strip() != usual[name]


def _is_named_in(error: str, field: FormField) -> bool:
    """By its label without the unit, or by its name in a study file."""
    names = (field.label.partition(" (")[0], field.name.rpartition(".")[2])
    return any(re.search(rf"\b{re.escape(name)}\b", error, re.IGNORECASE) for name in names)
