"""The default texts in other languages. A file of `languages/` pairs English with its own words.

An entry is a paragraph or a sentence, since paradigms put their instructions together from those.
"""

import re
import tomllib
from collections.abc import Mapping
from functools import cache, lru_cache
from pathlib import Path

FOLDER = Path(__file__).with_name("languages")
_BETWEEN_SENTENCES = re.compile(r"(?<=[.?!]) ")


@cache
def shipped_languages() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.toml"))


def main_language(language: str) -> str:
    """Without its region: es for es-MX."""
    return language.partition("-")[0]


def direction_of(language: str) -> str:
    return "rtl" if main_language(language) in ("ar", "fa", "he", "ur") else "ltr"


@lru_cache(maxsize=4096)
def translate(english: str, language: str) -> str | None:
    """None unless all of it is known, so that no text mixes two languages."""
    language = main_language(language)
    if language not in shipped_languages():
        return None
    if not any(map(str.isalpha, english)):
        return english
    entries = entries_of(language)
    paragraphs = []
    for paragraph in english.split("\n\n"):
        parts = [paragraph] if paragraph in entries else _BETWEEN_SENTENCES.split(paragraph)
        if not all(part in entries for part in parts):
            return None
        paragraphs.append(" ".join(entries[part] for part in parts))
    return "\n\n".join(paragraphs)


@cache
def entries_of(language: str) -> Mapping[str, str]:
    return tomllib.loads((FOLDER / f"{language}.toml").read_text(encoding="utf-8"))
