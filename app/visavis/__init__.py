"""People and model observers take the same trials, and are compared trial by trial."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# Every command imports this file, so each name's module is imported only when it is first used.
_HOMES = {
    "analyze": "visavis.api.analysis",
    "Analysis": "visavis.api.analysis",
    "open_lab": "visavis.api.labs",
    "Refused": "visavis.errors",
}

if TYPE_CHECKING:
    from visavis.api.analysis import Analysis as Analysis
    from visavis.api.analysis import analyze as analyze
    from visavis.api.labs import open_lab as open_lab
    from visavis.errors import Refused as Refused
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'visavis' has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return [*globals(), *_HOMES]
