"""Background loops that outlive failures, and say so while they are failing."""

import logging
import random
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from moodwire.errors import MoodwireError

log = logging.getLogger(__name__)
Value = TypeVar("Value")

WARM_UP_AFTER = 0.5  # seconds; what only makes later work quicker waits until the server answers
_FIRST_RETRY, _LONGEST_RETRY = 0.1, 3.0
_REPORT_SECONDS = 30
_DRAIN_SECONDS = 20


class Stopping(Exception):
    """The process is stopping, so work that keeps failing is left to its successor."""


class Workers:
    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.problems: dict[str, str] = {}  # by worker; the service is ready when there is none
        self._threads: list[threading.Thread] = []

    def add(
        self, name: str, step: Callable[[], float], close: Callable[[], None] = lambda: None, *, vital: bool = True
    ) -> None:
        """`step` is called again and again, and gives the seconds to wait before its next turn."""

        def run() -> None:
            try:
                while not self.stopping.is_set():
                    self.stopping.wait(self.insist(name, step, vital=vital))
            except Stopping:
                pass
            finally:
                close()

        self._threads.append(threading.Thread(target=run, name=name, daemon=True))

    def insist(self, name: str, action: Callable[[], Value], *, vital: bool = True) -> Value:
        """Retries with back-off until it works."""
        delay, reported = _FIRST_RETRY, None
        while True:
            try:
                value = action()
            except Stopping:
                raise
            except Exception as error:
                expected = isinstance(error, MoodwireError)
                problem = str(error) if expected else f"unexpected {type(error).__name__}"
                if reported is None or time.monotonic() - reported > _REPORT_SECONDS:
                    log.error("%s: %s; retrying", name, problem, exc_info=not expected)
                    reported = time.monotonic()
                if vital:
                    self.problems[name] = problem
                if self.stopping.wait(delay * random.uniform(0.7, 1.3)):
                    raise Stopping from error
                delay = min(2 * delay, _LONGEST_RETRY)
            else:
                if reported:
                    log.info("%s: working again", name)
                    self.problems.pop(name, None)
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
