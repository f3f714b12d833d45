"""A study may change while its Settings are open: by a colleague's save, or its first subject."""

from collections.abc import Iterable
from urllib.parse import quote, unquote

from visavis.errors import Refused
from visavis.studies.definition import Definition
from visavis.web.admin.study_form import Values, digest, read_form, sections
from visavis_stimuli.paradigm import AnyParadigm


def fingerprint(stored: Values) -> str:
    """Goes out with the form, and comes back to tell which values it started from."""
    return " ".join(f"{quote(name)}={_digest(value)}" for name, value in stored.items() if value)


def changes_since(seen: str, stored: Values, typed: Values) -> tuple[list[str], list[str]]:
    """The fields that someone else has changed to other values; and those of them typed in too."""
    if not seen:
        return [], []
    pairs = (pair.partition("=") for pair in seen.split())
    before = {unquote(name): digested for name, _, digested in pairs}
    theirs = [
        name
        for name in before | dict(stored)
        if _digest(stored.get(name)) not in (before.get(name), _digest(typed.get(name)))
    ]
    return theirs, [name for name in theirs if _digest(typed.get(name)) != before.get(name)]


def completed(paradigm: AnyParadigm, typed: Values, stored: Values) -> dict[str, str]:
    """A form that was opened before an upgrade lacks the new fields. They keep their values."""
    fields = (field for own in sections(paradigm).values() for field in own)
    lacking = [each.name for each in fields if each.kind != "switch" and each.name not in typed]
    return with_stored(typed, stored, lacking)


def is_frozen_field(name: str) -> bool:
    is_in_frozen_section = name.startswith(("design.", "exclusion."))
    return is_in_frozen_section or name in ("seed", "display.calibration", "display.size_deg")


def frozen_changes(paradigm: AnyParadigm, typed: Values, stored: Values) -> list[str]:
    names = [field.name for fields in sections(paradigm).values() for field in fields]
    frozen = filter(is_frozen_field, names)
    return [name for name in frozen if _digest(typed.get(name)) != _digest(stored.get(name))]


def with_stored(typed: Values, stored: Values, names: Iterable[str]) -> dict[str, str]:
    replaced = set(names)
    kept = {name: value for name, value in typed.items() if name not in replaced}
    return kept | {name: stored[name] for name in replaced & stored.keys()}


def says_the_same(paradigm: AnyParadigm, typed: Values, stored: Definition) -> bool:
    """As the second half of a double click does."""
    try:
        return read_form(paradigm, typed) == stored
    except Refused:
        return False


def _digest(value: str | None) -> str | None:
    return digest(value) if value else None
