"""Failures of the store or the broker, and waiting them out."""

import logging
import time
from collections.abc import Callable
from itertools import count
from typing import TypeVar

from moodwire.errors import MoodwireError

log = logging.getLogger(__name__)
Value = TypeVar("Value")


class Unavailable(MoodwireError):
    """The store or the broker did not do what was asked. Nothing was acknowledged, and a retry is safe."""


def patiently(action: Callable[[], Value], seconds: float) -> Value:
    """Tries again, with back-off, until it works or the time is up."""
    deadline, attempts = time.monotonic() + seconds, count()
    while True:
        try:
            return action()
        except Unavailable as error:
            if time.monotonic() > deadline:
                raise
            if not (attempt := next(attempts)):
                log.warning("%s; retrying", error)
            time.sleep(min(0.25 * 2 ** min(attempt, 4), 3))
