"""Background loops that outlive failures, and say so while they are failing."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from tenacity import RetryCallState, Retrying, retry_if_not_exception_type, wait_exponential, wait_random

from moodwire.errors import MoodwireError

log = logging.getLogger(__name__)

Value = TypeVar("Value")
Step = Callable[[], float]  # gives the seconds to wait before its next turn

WARM_UP_AFTER = 0.5  # seconds; what only makes later work quicker waits until the server answers
_BACK_OFF = wait_exponential(0.1, max=3) + wait_random(0, 0.1)
_REPORT_SECONDS = 30
_DRAIN_SECONDS = 20


class Stopping(Exception):
    """The process is stopping, so work that keeps failing is left to its successor."""


class Workers:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.problems: set[str] = set()  # the vital workers that are failing
        self._reported_at: dict[str, float] = {}
        self._threads: list[threading.Thread] = []

    def add(self, name: str, step: Step, close: Callable[[], None] = lambda: None, *, vital: bool = True) -> None:
        """`step` is called again and again."""

        def run() -> None:
            try:
                while not self.stopping.is_set():
                    self.stopping.wait(self.retry(name, step, vital=vital))
            except Stopping:
                pass
            finally:
                close()

        self._threads.append(threading.Thread(target=run, name=name, daemon=True))

    def retry(self, name: str, action: Callable[[], Value], *, vital: bool = True) -> Value:
        """With back-off, until it works or the process stops."""
        retrying = Retrying(
            retry=retry_if_not_exception_type(Stopping),
            wait=_BACK_OFF,
            sleep=self._sleep,
            before_sleep=partial(self._report_failure, name, vital),
        )
        value = retrying(action)
        if self._reported_at.pop(name, None):
            log.info("%s: working again", name)
            self.problems.discard(name)
        return value

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Lets each worker finish the batch in hand."""
        self.stopping.set()
        for thread in self._threads:
            if thread.is_alive():
                thread.join(_DRAIN_SECONDS)

    def _sleep(self, seconds: float) -> None:
        if self.stopping.wait(seconds):
            raise Stopping

    def _report_failure(self, name: str, vital: bool, state: RetryCallState) -> None:
        error = state.outcome.exception() if state.outcome else None
        if vital:
            self.problems.add(name)
        if name in self._reported_at and time.monotonic() - self._reported_at[name] < _REPORT_SECONDS:
            return
        self._reported_at[name] = time.monotonic()
        if isinstance(error, MoodwireError):
            log.error("%s: %s; retrying", name, error)
        else:
            log.error("%s: unexpected %s; retrying", name, type(error).__name__, exc_info=error)
