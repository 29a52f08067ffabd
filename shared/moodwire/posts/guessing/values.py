"""What a column's name says, and what its values look like."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum, auto
from functools import cached_property, lru_cache
from typing import Any

from moodwire.errors import AmbiguousInput
from moodwire.posts.layout import plain_name, unboxed
from moodwire.posts.times import read_time

_VALUES_LOOKED_AT = 40
_NO_VALUE = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "nat", "-"))
_NAME_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W\d_A-Za-z]+")
_NUMBER = re.compile(r"[+-]?\d[\d.,]*(?:[eE][+-]?\d+)?%?")
_CLOCK = re.compile(r"(\d\d?):(\d\d)(?::(\d\d)(?:\.\d+)?)? ?(?:([AaPp])\.?[Mm]\.?)? ?([A-Z+-][\w:+/-]*)?")
_DATE_IN_FIGURES = re.compile(r"\d{1,2}\.\d{1,2}\.\d{2,4}|\d{4}\.\d\d\.\d\d")
_MARKUP = re.compile(r"""https?://\S+$|\[['"{\]].*\]$|\[\]$|\{.*\}$|<a href.*</a>$""", re.S)
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")


class Kind(Enum):
    BLANK = auto()
    NUMBER = auto()
    TIME = auto()
    CLOCK = auto()  # a time of day
    WORD = auto()  # a name or a label
    PROSE = auto()
    OTHER = auto()


def is_no_value(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) < 20 and value.strip().lower() in _NO_VALUE
    return value is None or (isinstance(value, float) and value != value)


def kind_of(value: Any) -> Kind:
    value = unboxed(value)
    if is_no_value(value):
        return Kind.BLANK
    if isinstance(value, str):
        return _kind_of_text(value.strip()[:500])
    if isinstance(value, date):
        return Kind.TIME
    if isinstance(value, time | timedelta):
        return Kind.CLOCK
    return Kind.NUMBER if isinstance(value, int | float | Decimal) and not isinstance(value, bool) else Kind.OTHER


def read_clock(value: Any) -> tuple[timedelta, str | None] | None:
    """The time since midnight, and the zone written after it."""
    if isinstance(value, timedelta):
        return value, None
    found = _CLOCK.fullmatch(str(value).strip()) if isinstance(value, str | time) else None
    if not found or int(found[1]) > 24:
        return None
    hour = int(found[1])
    if found[4]:
        hour = hour % 12 + (12 if found[4] in "Pp" else 0)
    return timedelta(hours=hour, minutes=int(found[2]), seconds=int(found[3] or 0)), found[5]


@lru_cache(maxsize=4096)
def name_words(name: str) -> tuple[str, ...]:
    """`TweetDate` and `tweet_date` both give tweet and date."""
    return tuple(word.lower() for word in _NAME_WORD.findall(name[:200]))


def _kind_of_text(text: str) -> Kind:
    if _NUMBER.fullmatch(text) and not _DATE_IN_FIGURES.fullmatch(text):
        return Kind.NUMBER
    if read_clock(text):
        return Kind.CLOCK
    if _is_time(text):
        return Kind.TIME
    if _MARKUP.match(text):
        return Kind.OTHER
    return Kind.PROSE if len(text.split()) >= 3 or len(_UNSPACED_SCRIPT.findall(text)) >= 6 else Kind.WORD


def _is_time(text: str) -> bool:
    try:
        return read_time(text).year > 1
    except AmbiguousInput:
        return True
    except (ValueError, ArithmeticError, TypeError):
        return False


class Column:
    """A field, with its value in each record of a sample."""

    def __init__(self, name: str, cells: Sequence[Any]) -> None:
        self.name, self.cells = name, cells
        self.plain_name, self.words = plain_name(name), name_words(name)

    @cached_property
    def values(self) -> list[Any]:
        """Some of those that are not blank, from all through the sample."""
        filled = [unboxed(cell) for cell in self.cells if not is_no_value(cell)]
        return filled[:: len(filled) // _VALUES_LOOKED_AT + 1]

    @cached_property
    def _kinds(self) -> Counter[Kind]:
        return Counter(map(kind_of, self.values))

    @property
    def kind(self) -> Kind:
        """That of most of its values."""
        return self._kinds.most_common(1)[0][0] if self.values else Kind.BLANK

    def share(self, *kinds: Kind) -> float:
        return sum(self._kinds[kind] for kind in kinds) / max(len(self.values), 1)

    def mentions(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.words)
