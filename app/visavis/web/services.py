"""What the views share for the life of a server process."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import limits
from flask import abort, current_app, request
from flask_wtf import CSRFProtect
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from visavis.jobs.delegating import Worker
from visavis.lab import Lab
from visavis.sessions.answers import AnswerBook
from visavis.sessions.pictures import Painter

csrf = CSRFProtect()


@dataclass(frozen=True)
class Services:
    lab: Lab
    answers: AnswerBook
    painter: Painter
    worker: Worker
    turn_to_test: threading.Lock = field(default_factory=threading.Lock)
    """A large study's mixed models take much memory, so pages get them fitted one at a time."""
    imports: dict[str, Path] = field(default_factory=dict)
    """The file with the progress of each import under way, by the ticket that its page has."""
    # Addresses are counted in memory only. This is Flask-Limiter's engine without its hooks,
    # which would run on every save.
    limiter: FixedWindowRateLimiter = field(
        default_factory=lambda: FixedWindowRateLimiter(MemoryStorage())
    )


def services() -> Services:
    return cast(Services, current_app.extensions["visavis"])


def lab() -> Lab:
    return services().lab


def count_attempt(limit: str) -> None:
    """Refuses an address that is past the limit on this route."""
    if not services().limiter.hit(limits.parse(limit), f"{request.endpoint} {request.remote_addr}"):
        abort(429, f"Too many attempts: the limit is {limit}. Wait, then try again.")


def forget_attempts(limit: str) -> None:
    services().limiter.clear(limits.parse(limit), f"{request.endpoint} {request.remote_addr}")
