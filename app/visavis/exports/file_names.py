"""What a stimulus's files are called in a download."""

from urllib.parse import quote

from visavis_stimuli.materials import hash_of
from visavis_stimuli.task import PICTURE_NAMES

_LONGEST_STEM = 150


def file_name(stimulus: str, picture: str, suffix: str) -> str:
    ending = "" if picture == PICTURE_NAMES[0] else f"-{picture}"
    return f"{file_stem(stimulus)}{ending}{suffix}"


def file_stem(name: str) -> str:
    """A stimulus's name, with % and a code for what a file's name cannot hold."""
    stem = quote(name, safe=" ")
    if len(stem) > _LONGEST_STEM:
        return f"{stem[:_LONGEST_STEM]}-{hash_of(name.encode())[:12]}"
    return stem
