from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")

_LONGEST_KEY = 32


class WordCache(dict[str, Value]):
    """Remembers a function of short strings, in bounded memory. A hit costs one dict lookup."""

    def __init__(self, compute: Callable[[str], Value], generation: int) -> None:
        self._compute = compute
        self._generation = generation
        self._older: dict[str, Value] = {}

    def __missing__(self, key: str) -> Value:
        value = self._older.get(key)
        if value is None:
            value = self._compute(key)
        if len(key) <= _LONGEST_KEY:
            if len(self) >= self._generation:
                self._older = dict(self)
                self.clear()
            self[key] = value
        return value
