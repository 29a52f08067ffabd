"""Finding where a post names something."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from moodwire.text.characters import HAN, fold
from moodwire.text.cleaning import Kind, Unit, plain_cleaner
from moodwire.text.word_table import word_hash

_TAGS = (Kind.HASHTAG, Kind.HANDLE, Kind.CASHTAG)
_JOINERS = frozenset("-&./")
_SENTENCE_MARKS = frozenset(',:;!?"()')
_SHORTEST_INSIDE_A_TAG = 4
_LONGEST_INITIALISM = 4


@dataclass(frozen=True)
class Name:
    keys: tuple[str, ...]  # of its units, without the joiners between them
    joined: str  # as a handle or hashtag would spell it
    joined_kinds: frozenset[Kind]  # the kinds of unit that may spell it so
    literal: str | None  # where a sign is part of it, as in C++ or .NET: what the text must hold too
    unit_hash: int  # if it is one unit; else 0

    @property
    def first_keys(self) -> set[str]:
        """A text that has this name has a unit with one of these keys."""
        if HAN.search(self.joined):  # Chinese has no spaces, so a text may be cut anywhere in it
            return {self.joined[:end] for end in range(1, len(self.joined) + 1)}
        return {self.keys[0], self.joined}

    def exact(self, text: str, units: Sequence[Unit]) -> list[int]:
        """The units that spell the name: word for word, or joined as in a handle or hashtag."""
        if self.literal and self.literal not in fold(text).lower():
            return []
        if not self.joined.isascii() and HAN.search(self.joined) and Kind.WORD in self.joined_kinds:
            return self._respaced(units)
        found: list[int] = []
        for start, unit in enumerate(units):
            if unit.key == self.joined and unit.kind in self.joined_kinds:
                found.append(start)
            elif len(self.keys) > 1 and unit.key == self.keys[0]:
                found += self._phrase_at(units, start)
        return found

    def loose(self, text: str, units: Sequence[Unit]) -> list[int]:
        """Where a post that is known to be about the name mentions it, however it spells it."""
        if not self.joined:
            return []
        found = self.exact(text, units) or self._respaced(units)
        if found or len(self.joined) < _SHORTEST_INSIDE_A_TAG:
            return found
        return [index for index, unit in enumerate(units) if unit.kind in _TAGS and self.joined in unit.key]

    def _phrase_at(self, units: Sequence[Unit], start: int) -> range:
        end = start
        for key in self.keys:
            if end < len(units) and units[end].key in _JOINERS:
                end += 1
            if end == len(units) or units[end].key != key:
                return range(0)
            end += 1
        return range(start, end)

    def _respaced(self, units: Sequence[Unit]) -> list[int]:
        found: list[int] = []
        for start in range(len(units)):
            spelled = ""
            end = start
            while end < len(units) and self.joined.startswith(spelled + units[end].key):
                spelled += units[end].key
                end += 1
            if spelled == self.joined:
                found += range(start, end)
        return found


@lru_cache(maxsize=5_000)
def parse_name(written: str) -> Name:
    (all_units,) = plain_cleaner().units([written])
    units = [unit for unit in all_units if unit.key not in _JOINERS]
    marks = {unit.key[0] for unit in all_units if unit.kind is Kind.PUNCTUATION}
    joined = "".join(unit.key for unit in units if unit.kind is not Kind.PUNCTUATION)

    starts_with_a_dot = bool(all_units) and all_units[0].key == "."
    has_sign = starts_with_a_dot or bool(marks - _JOINERS - _SENTENCE_MARKS)
    is_initialism = len(units) > 1 and len(joined) <= _LONGEST_INITIALISM and bool(marks & {"&", "."})
    if len(units) == 1 and units[0].kind in _TAGS:
        joined_kinds = frozenset([units[0].kind])
    elif is_initialism:  # H&M is #hm, but not "hm"
        joined_kinds = frozenset(_TAGS)
    elif has_sign and len(units) > 1:  # C++ is not C
        joined_kinds = frozenset()
    else:
        joined_kinds = frozenset(Kind)

    keys = tuple(unit.key for unit in units)
    literal = fold(written).lower().strip() if has_sign else None
    return Name(keys, joined, joined_kinds, literal, word_hash(joined) if len(units) == 1 else 0)
