"""Loops that run as plain Python until there is enough work to be worth compiling them.

Importing numba and loading its cache takes most of a second, and the first compilation ever takes several, so a
command that scores a few posts never does either. A kernel, and every function that it calls, keeps to what means
the same both ways: flat arrays, integers below 2**63, no allocation and no `:=`.
"""

import hashlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np

# Work is counted in characters scanned, or in what takes as long.
_WORTH_IMPORTING_NUMBA = 400_000
_WORTH_COMPILING = 30_000
# Without reference counts (`_nrt`), passing arrays between helpers costs nothing.
_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "_nrt": False}

_compiler = threading.RLock()
_compiling_at_once = ContextVar("compiling_at_once", default=False)


class Kernel:
    def __init__(self, function: Callable[..., int]) -> None:
        self._function = function
        self._compiled: Callable[..., int] | None = None
        self._work_done = 0

    def __call__(self, work: int, *arguments: Any) -> int:
        if self._compiled:
            return self._compiled(*arguments)
        self._work_done += work
        enough_work = _WORTH_COMPILING if "numba" in sys.modules else _WORTH_IMPORTING_NUMBA
        should_compile = self._work_done >= enough_work or _compiling_at_once.get()
        # A small job does not wait for another thread's compiling.
        if not should_compile or not _compiler.acquire(blocking=work > _WORTH_COMPILING):
            return self.interpreted(*arguments)
        try:
            compiled = self._compiled or _jit(self._function)
            result = compiled(*arguments)
            self._compiled = compiled
            return result
        finally:
            _compiler.release()

    def interpreted(self, *arguments: Any) -> int:
        return self._function(*map(_as_python, arguments))


@contextmanager
def compiling() -> Iterator[None]:
    """Compiles every kernel that is used inside, however little its work."""
    with _compiler:
        token = _compiling_at_once.set(True)
        try:
            yield
        finally:
            _compiling_at_once.reset(token)


def _jit(function: Any) -> Callable[..., int]:
    from numba import njit

    used = _globals_used(function)
    for value in used.values():
        if isinstance(value, FunctionType):
            _register_helper(value)
    # Numba's cache notices a change only in the kernel's own file. It files code by name, so the name covers the rest.
    described = repr({name: _describe(value) for name, value in used.items()})
    function.__qualname__ = f"{function.__name__}_{hashlib.sha256(described.encode()).hexdigest()[:12]}"
    compiled: Callable[..., int] = njit(**_OPTIONS)(function)
    return compiled


def _globals_used(function: FunctionType) -> dict[str, Any]:
    """The helpers and constants that get compiled into a function, at any depth."""
    used = {}
    for name in function.__code__.co_names:
        if name in function.__globals__:
            value = used[f"{function.__module__}.{name}"] = function.__globals__[name]
            if isinstance(value, FunctionType):
                used |= _globals_used(value)
    return used


def _describe(value: Any) -> Any:
    if isinstance(value, FunctionType):
        code = value.__code__
        return code.co_code, code.co_consts, code.co_names
    return value.tobytes() if isinstance(value, np.ndarray) else value


@cache
def _register_helper(function: FunctionType) -> None:
    from numba.extending import register_jitable

    register_jitable(_nrt=False, forceinline=True)(function)  # a call copies every array's descriptor


def _as_python(argument: Any) -> Any:
    """A memoryview gives Python's own integers, which are quick and cannot wrap."""
    if isinstance(argument, tuple):
        return tuple(map(_as_python, argument))
    return memoryview(argument) if isinstance(argument, np.ndarray) else argument  # type: ignore[arg-type]
