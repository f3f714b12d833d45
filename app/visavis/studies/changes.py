"""What differs between two definitions, in words for a study's history."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from visavis.studies.definition import Definition

_LONGEST_VALUE_SHOWN = 40


def describe_changes(old: Definition, new: Definition) -> str:
    """By the names of the study file: "design.blocks from 4 to 6; texts.consent"."""
    before, after = (dict(_settings(_as_data(each))) for each in (old, new))
    changed = [name for name in before | after if before.get(name) != after.get(name)]
    return "; ".join(_change(name, before.get(name), after.get(name)) for name in changed)


def _as_data(definition: Definition) -> dict[str, Any]:
    data = definition.model_dump(mode="json", warnings=False)
    data["design"].pop("contents", None)
    return data | {
        "the built-in models": list(definition.models),
        "the table or its images": definition.materials,
    }


def _settings(section: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in section.items():
        if isinstance(value, dict):
            yield from _settings(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _change(name: str, old: object, new: object) -> str:
    was, now = (
        "none" if each is None else json.dumps(each, ensure_ascii=False) for each in (old, new)
    )
    if name.startswith("texts.") or max(len(was), len(now)) > _LONGEST_VALUE_SHOWN:
        return name
    return f"{name} from {was} to {now}"
