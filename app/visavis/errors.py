"""Failures that are the user's to know about. Each message names the cause."""


class Refused(Exception):
    """The request cannot be carried out as it stands, and nothing was changed."""

    def __init__(self, message: str, code: str = "invalid") -> None:
        super().__init__(message)
        self.code = code
        """A word that the subject's page can act on."""


class NotFound(Refused):
    def __init__(self, message: str, code: str = "unknown") -> None:
        super().__init__(message, code)


class Forbidden(Refused):
    """It is not this account's to see or to do."""


class Conflict(Refused):
    """The request is well formed, but the study or session is not in a state to take it."""


class Unavailable(Exception):
    """The database is away, busy or full. The same request may succeed later."""
