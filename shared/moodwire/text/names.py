"""Finding where a post names something."""

import re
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
_ELIDED_NAME = re.compile("[ld][aeiouh]\\w{4}")  # a shorter one is too often a word: Lair, and l'air
_ARABIC_STEM = re.compile("[\u0621-\u064a]{3}")  # a shorter one with a prefix is too often another word
_ARABIC_ARTICLE = "ال"


@dataclass(frozen=True)
class Name:
    keys: tuple[str, ...]  # of its units, without the joiners between them
    openings: frozenset[str]  # its first key, alone and with whatever may be attached before it
    joined: str  # as a handle or hashtag would spell it
    joined_kinds: frozenset[Kind]  # the kinds of unit that may spell it so
    literal: str | None  # where a sign is part of it, as in C++ or .NET: what the text must hold too
    unit_hash: int  # if it is one unit; else 0
    after_elision: str | None  # "oreal" for Loreal, which posts also write as L'Oréal

    @property
    def first_keys(self) -> set[str]:
        """A text that has this name has a unit with one of these keys."""
        if HAN.search(self.joined):  # Chinese has no spaces, so a text may be cut anywhere in it
            return {self.joined[:end] for end in range(1, len(self.joined) + 1)}
        return {*self.openings, self.joined, *filter(None, [self.after_elision])}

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
            elif unit.key in self.openings and (len(self.keys) > 1 or unit.kind in self.joined_kinds):
                found += self._phrase_at(units, start)
            elif unit.key == self.after_elision and start and units[start - 1].words == (f"{self.joined[0]}'",):
                found += [start - 1, start]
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
        end = start + 1
        for key in self.keys[1:]:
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
    openings = frozenset(_with_prefixes(keys[0]) if keys else ())
    unit_hash = word_hash(joined) if len(units) == 1 else 0
    may_be_elided = len(units) == 1 and Kind.WORD in joined_kinds and _ELIDED_NAME.match(joined)
    return Name(keys, openings, joined, joined_kinds, literal, unit_hash, joined[1:] if may_be_elided else None)


def _with_prefixes(key: str) -> list[str]:
    """Arabic attaches "and", "so", "in", "like", "for" and "the" to the next word, in that order."""
    if not _ARABIC_STEM.match(key):
        return [key]
    definite = key if key.startswith(_ARABIC_ARTICLE) else _ARABIC_ARTICLE + key
    forms = [preposition + word for preposition in ("", "ب", "ك") for word in (key, definite)]
    forms += ["ل" + key, "ل" + definite[1:]]  # after ل, the article loses its first letter
    return [conjunction + form for conjunction in ("", "و", "ف") for form in forms]
