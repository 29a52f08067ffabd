"""Loops that run as plain Python until there is enough work to be worth compiling them.

Importing numba and loading its cache takes most of a second, and the first compilation ever takes several, so a
command that scores a few posts never does either. A kernel keeps to what means the same both ways: flat arrays,
integers below 2**63, no allocation and no `:=`. Numba notices a change only in a kernel's own file: after editing
a helper elsewhere, touch that file too.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# Work is counted in characters scanned, or in what takes as long.
_WORTH_COMPILING = 400_000  # as long interpreted as loading the compiled code takes
_WORTH_WAITING = 30_000
# Without reference counts (`_nrt`), passing arrays between helpers costs nothing.
_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "_nrt": False}
_helpers: list[Callable[..., Any]] = []
_compiler = threading.RLock()


def helper(function: Function) -> Function:
    """Marks a function that kernels call."""
    _helpers.append(function)
    return function


class Kernel:
    work_done = 0  # by all kernels, since they share the cost of importing numba

    def __init__(self, function: Callable[..., int]) -> None:
        self._function = function
        self._compiled: Callable[..., int] | None = None

    def __call__(self, work: int, *arguments: Any) -> int:
        if self._compiled:
            return self._compiled(*arguments)
        Kernel.work_done += work
        # A small job does not wait for another thread's compiling.
        if Kernel.work_done < _WORTH_COMPILING or not _compiler.acquire(blocking=work > _WORTH_WAITING):
            return self.interpreted(*arguments)
        try:
            return self._compile(arguments)
        finally:
            _compiler.release()

    def interpreted(self, *arguments: Any) -> int:
        return self._function(*map(_as_python, arguments))

    def _compile(self, arguments: tuple[Any, ...]) -> int:
        from numba import njit
        from numba.extending import register_jitable

        while _helpers:
            register_jitable(_nrt=False)(_helpers.pop())
        compiled: Callable[..., int] = self._compiled or njit(**_OPTIONS)(self._function)
        result = compiled(*arguments)
        self._compiled = compiled
        return result


@contextmanager
def compiling() -> Iterator[None]:
    """From now on kernels are compiled at first use; those used inside are this thread's to compile."""
    with _compiler:
        Kernel.work_done += _WORTH_COMPILING
        yield


def _as_python(argument: Any) -> Any:
    """A memoryview gives Python's own integers, which are quick and cannot wrap."""
    if isinstance(argument, tuple):
        return tuple(map(_as_python, argument))
    return memoryview(argument) if isinstance(argument, np.ndarray) else argument  # type: ignore[arg-type]
