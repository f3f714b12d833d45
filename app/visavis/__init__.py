"""People and model observers take the same trials, and are compared trial by trial."""

__version__ = "0.2.0"
