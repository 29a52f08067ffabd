"""Failures of the store or the broker, and waiting them out."""

import logging
from collections.abc import Callable
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_delay, wait_exponential

from moodwire.errors import MoodwireError

log = logging.getLogger(__name__)

Value = TypeVar("Value")


class Unavailable(MoodwireError):
    """The store or the broker did not do what was asked. Nothing was acknowledged, and a retry is safe."""


def retry(action: Callable[[], Value], seconds: float) -> Value:
    """Tries again, with back-off, until it works or the time is up."""
    retrying = Retrying(
        retry=retry_if_exception_type(Unavailable),
        wait=wait_exponential(0.25, max=3),
        stop=stop_after_delay(seconds),
        before_sleep=_log_first_failure,
        reraise=True,
    )
    return retrying(action)


def _log_first_failure(state: RetryCallState) -> None:
    if state.attempt_number == 1 and state.outcome:
        log.warning("%s; retrying", state.outcome.exception())
