"""Loops that run as plain Python until there is enough work to be worth compiling them.

Importing numba and loading its cache takes most of a second, and the first compilation ever takes several, so a
command that scores a few posts never does either. A kernel keeps to what means the same both ways: flat arrays,
integers below 2**63, no allocation and no `:=`. Numba notices a change only in a kernel's own file: after editing
a helper elsewhere, touch that file too.
"""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

_WORTH_COMPILING = 400_000  # characters; as long interpreted as loading the compiled code takes
# Without reference counts (`_nrt`), passing arrays between helpers costs nothing.
_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "_nrt": False}
_helpers: list[Callable[..., Any]] = []
_compiling = threading.Lock()


def helper(function: Function) -> Function:
    """Marks a function that kernels call."""
    _helpers.append(function)
    return function


class Kernel:
    def __init__(self, function: Callable[..., int]) -> None:
        self._function = function
        self._compiled: Callable[..., int] | None = None
        self._interpreted = 0

    def __call__(self, work: int, *arguments: Any) -> int:
        if self._compiled:
            return self._compiled(*arguments)
        self._interpreted += work
        if self._interpreted < _WORTH_COMPILING:
            return self._function(*map(_as_python, arguments))
        return self._compile(arguments)

    def _compile(self, arguments: tuple[Any, ...]) -> int:
        with _compiling:
            from numba import njit
            from numba.extending import register_jitable

            while _helpers:
                register_jitable(_nrt=False)(_helpers.pop())
            compiled: Callable[..., int] = self._compiled or njit(**_OPTIONS)(self._function)
            result = compiled(*arguments)
            self._compiled = compiled
        return result


def _as_python(argument: Any) -> Any:
    """A memoryview gives Python's own integers, which are quick and cannot wrap."""
    if isinstance(argument, tuple):
        return tuple(map(_as_python, argument))
    return memoryview(argument) if isinstance(argument, np.ndarray) else argument  # type: ignore[arg-type]


# Pass as `work` to have a kernel compiled now.
ENOUGH_WORK = _WORTH_COMPILING
