"""Searching posts as on X: all of the words, with "phrases", OR and -word.

A post is searched by its fingerprints: a short hash for each of its units, in order. They are plain tokens to any
full-text index, whatever the script, and an index that keeps them after a deletion keeps no word. A fingerprint
that is not a plain word's opens with a digit that says what it is, so copies can be told by fingerprints too.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any

import numpy as np

from moodwire.errors import InvalidInput
from moodwire.kernels import Kernel
from moodwire.text.characters import fold
from moodwire.text.cleaning import plain_cleaner
from moodwire.text.lines import next_line
from moodwire.text.scanner import CASHTAG, HANDLE, HASHTAG, MARK, SIGN
from moodwire.text.word_rows import word_end
from moodwire.text.word_table import extend

MOST_QUERY_TERMS = 20
FINGERPRINT_LENGTH = 8
# What a fingerprint opens with, if not a letter. An amount is such as 2.5 or 1,000, or a sign of money or percentage.
# A fragment is less than a word: a Chinese character, or an Arabic prefix.
NUMBER, AMOUNT, SYMBOL, FRAGMENT, HASHTAG_SIGN, HANDLE_SIGN, CASHTAG_SIGN = map(ord, "0123456")

_QUERY_TERM = re.compile(r'(?P<minus>-)?(?:"(?P<phrase>[^"]*)"|(?P<word>[^\s"]+))')
_OPENING_MARKS = "¿¡"
_CLOSING_MARKS = ",.;:!?،؛؟"
_BRACKETED_WORD = re.compile(r"\([\w#@$]|\w\)")
_BLANK, _LETTER_A, _DIGIT_0, _DIGIT_9, _ARABIC_0, _ARABIC_9, _STOP, _COMMA = map(ord, " a09٠٩.,")
_DOLLAR, _PERCENT, _POUND, _YEN, _FIRST_CURRENCY, _LAST_CURRENCY = map(ord, "$%£¥₠₿")
_WORD = 0  # opens with a letter
_ALEF, _LAM, _WAW, _FEH, _BEH, _KAF = map(ord, "الوفبك")
_SHORTEST_ARABIC_STEM = 3


@dataclass(frozen=True)
class Query:
    """Each phrase is a run of fingerprints, with a blank at both ends."""

    alternatives: tuple["AllOf", ...]

    def matches(self, fingerprints: str) -> bool:
        return any(one.matches(fingerprints) for one in self.alternatives)

    def __and__(self, other: "Query") -> "Query":
        pairs = product(self.alternatives, other.alternatives)
        return Query(tuple(AllOf(one.wanted + two.wanted, one.unwanted + two.unwanted) for one, two in pairs))


@dataclass(frozen=True)
class AllOf:
    wanted: tuple[str, ...]
    unwanted: tuple[str, ...] = ()

    def matches(self, fingerprints: str) -> bool:
        has_wanted = all(phrase in fingerprints for phrase in self.wanted)
        return has_wanted and not any(phrase in fingerprints for phrase in self.unwanted)


def parse_query(written: str) -> Query:
    """As in X's API, OR parts whole runs of words: `a b OR c` is (a and b) or c."""
    text = fold(written)
    if text.count('"') % 2:
        raise InvalidInput("q has a quotation mark that is never closed")
    terms = list(_QUERY_TERM.finditer(text))
    if len(terms) > 2 * MOST_QUERY_TERMS or sum(term[0] != "OR" for term in terms) > MOST_QUERY_TERMS:
        raise InvalidInput(f"q takes at most {MOST_QUERY_TERMS} words")
    runs: list[list[re.Match[str]]] = [[]]
    for term in terms:
        if term[0] == "OR":
            runs.append([])
        elif term[0] != "AND":
            runs[-1].append(term)
    if not all(runs):
        raise InvalidInput('q needs a word on each side of OR and AND; put either in "quotes" to search for it')
    return Query(tuple(map(_all_of, runs)))


def any_phrase(phrases: Iterable[str]) -> Query:
    return Query(tuple(AllOf((_phrase(phrase),)) for phrase in phrases))


def fingerprints(texts: Sequence[str]) -> list[str]:
    """For each text, its units' fingerprints, with a blank before and after each."""
    lines, line_offsets = plain_cleaner().scan(texts)
    out = np.empty((FINGERPRINT_LENGTH + 1) * len(lines) + len(texts), np.uint8)
    offsets = np.zeros(len(texts) + 1, np.int64)
    size = _put_fingerprints(len(lines) // 2, lines, line_offsets, out, offsets)
    whole = out[:size].tobytes().decode("ascii")
    return [whole[start:end] for start, end in pairwise(offsets.tolist())]


def _all_of(terms: Sequence[re.Match[str]]) -> AllOf:
    wanted: list[str] = []
    unwanted: list[str] = []
    for term in terms:
        written = term["phrase"]
        if written is None:
            if _BRACKETED_WORD.search(term["word"]):
                raise InvalidInput("q takes no brackets; write `a b OR a c` for `a (b OR c)`")
            written = _without_sentence_marks(term["word"])
        (unwanted if term["minus"] else wanted).append(_phrase(written))
    return AllOf(tuple(wanted), tuple(unwanted))


def _without_sentence_marks(word: str) -> str:
    bare = word.lstrip(_OPENING_MARKS).rstrip(_CLOSING_MARKS)
    return bare if bare[-1:].isalnum() else word


def _phrase(written: str) -> str:
    (found,) = fingerprints([written])
    if not found.strip():
        raise InvalidInput(f"there is no word to search for in {written[:40]!r}; links are not searched")
    return found


def _is_written_without_spaces(code: int) -> bool:
    """Thai, Lao, Burmese, Khmer, kana and Han: each character counts as a word, and a word as a phrase."""
    is_south_east_asian = 0x0E00 <= code <= 0x0EFF or 0x1000 <= code <= 0x109F or 0x1780 <= code <= 0x17FF
    return is_south_east_asian or 0x3040 <= code <= 0x9FFF


def _is_amount_sign(code: int) -> bool:
    is_currency = code == _DOLLAR or code == _POUND or code == _YEN or _FIRST_CURRENCY <= code <= _LAST_CURRENCY
    return is_currency or code == _PERCENT


def _opening_after(opening: int, code: int) -> int:
    """Of a key with one more character. Whatever has a digit is a number, in a tag too, so `2015` finds #2015."""
    if opening == AMOUNT or (opening == NUMBER and (code == _STOP or code == _COMMA)) or _is_amount_sign(code):
        return AMOUNT
    return NUMBER if _DIGIT_0 <= code <= _DIGIT_9 or _ARABIC_0 <= code <= _ARABIC_9 else opening


def _put_fingerprint(key: int, opening: int, out: Any, size: int) -> int:
    if not key:
        return size
    bits = key ^ (key >> 40)
    out[size] = opening if opening != _WORD else _LETTER_A + (bits >> 35) % 26
    for place in range(1, FINGERPRINT_LENGTH):  # five bits a character
        digit = (bits >> 5 * (place - 1)) & 31
        out[size + place] = _LETTER_A + digit if digit < 26 else _DIGIT_0 + digit - 26
    out[size + FINGERPRINT_LENGTH] = _BLANK
    return size + FINGERPRINT_LENGTH + 1


def _arabic_prefix_end(lines: Any, at: int, end: int) -> int:
    """Past an article, conjunction or preposition that may be attached to the word here; else `at`.

    Each is fingerprinted as a word, in posts and queries alike, so مصر finds بمصر. Nothing says whether the ب of بيروت
    is one, and nothing need: the query is cut in the same place.
    """
    letter = lines[at]
    if letter == _ALEF and lines[at + 1] == _LAM:
        stop = at + 2
    elif letter == _WAW or letter == _FEH or letter == _BEH or letter == _KAF or letter == _LAM:
        stop = at + 1
    else:
        return at
    return stop if end - stop >= _SHORTEST_ARABIC_STEM else at


def _put_key(lines: Any, at: int, end: int, opening: int, out: Any, size: int) -> int:
    prefix_end = _arabic_prefix_end(lines, at, end)
    while prefix_end > at:
        size = _put_fingerprint(extend(0, lines[prefix_end - 1]), FRAGMENT, out, size)  # ال is as ل, as in لل
        at = prefix_end
        prefix_end = _arabic_prefix_end(lines, at, end)
    key = 0
    for place in range(at, end):
        if _is_written_without_spaces(lines[place]):
            size = _put_fingerprint(key, opening, out, size)
            size = _put_fingerprint(extend(0, lines[place]), FRAGMENT, out, size)
            key, opening = 0, _WORD
        else:
            key = extend(key, lines[place])
            opening = _opening_after(opening, lines[place])
    return _put_fingerprint(key, opening, out, size)


@Kernel
def _put_fingerprints(lines: Any, line_offsets: Any, out: Any, offsets: Any) -> int:
    size = 0
    for text in range(len(offsets) - 1):
        out[size] = _BLANK
        size += 1
        at = line_offsets[text]
        while at < line_offsets[text + 1]:
            kind = lines[at]
            # A tag's sign comes first, on its own: `fail` finds #fail, and `#fail` finds nothing else.
            if kind == HASHTAG or kind == HANDLE or kind == CASHTAG:
                sign = HASHTAG_SIGN if kind == HASHTAG else HANDLE_SIGN if kind == HANDLE else CASHTAG_SIGN
                size = _put_fingerprint(extend(0, kind), sign, out, size)
            key_end = word_end(lines, at + 1)
            size = _put_key(lines, at + 1, key_end, SYMBOL if kind == SIGN or kind == MARK else _WORD, out, size)
            at = next_line(lines, key_end)
        offsets[text + 1] = size
    return size
