"""Kernel helpers that guess the words behind stretched letters and run-together hashtags, by frequency.

Each appends to `out` at `n`, and gives the new `n`.
"""

from typing import Any

from moodwire.text.characters import DIGIT, LOWER, UPPER
from moodwire.text.word_table import Table, extend, find, key_of

# A spelling's values: how unlikely it is as a word, and where in the phrases lies what it is read as, if not itself.
COST, READ_FROM, READ_TO = range(3)
NO_WORD = 10**9
LONGEST_TAG = 60
_SPACE, _LETTER_T = map(ord, " t")
_LONGEST_PART = 15
_LONGEST_NAME = 7
_RUNS_TRIED = 4
_COMMON_SHORT_WORD = 8_500


def copy(source: Any, start: int, end: int, out: Any, n: int) -> int:
    for at in range(start, end):
        out[n + at - start] = source[at]
    return n + end - start


def lower(code: int) -> int:
    return code + 32 if 65 <= code <= 90 else code


def cost_of(spellings: Table, key: int) -> int:
    entry = find(spellings, key)
    return spellings[1][entry + COST] if entry else NO_WORD


def _shorten_runs(codes: Any, start: int, end: int, kinds: Any, singles: int, word: Any) -> tuple[int, int]:
    """Each run of three or more letters becomes two, or one if its bit is set. Gives the length, and the runs."""
    length = runs = 0
    at = start
    while at < end:
        letter, first = lower(codes[at]), at
        at += 1
        while at < end and lower(codes[at]) == letter:
            at += 1
        count = at - first
        if count > 2 and kinds[letter] == LOWER:
            # "aaa" and "zzz" are words of their own.
            count = 3 if count == end - start else 2 - (singles >> min(runs, _RUNS_TRIED) & 1)
            runs += 1
        for _ in range(count):
            word[length] = letter
            length += 1
    return length, runs


def unstretch(codes: Any, start: int, end: int, kinds: Any, spellings: Table, word: Any) -> int:
    """Puts the word in lower case into `word`, and gives its length. `gooood` is `good`, and `sooo` is `so`."""
    best = 0
    length, runs = _shorten_runs(codes, start, end, kinds, best, word)
    if not runs:
        return length
    least = NO_WORD
    for singles in range(1 << min(runs, _RUNS_TRIED)):
        cost = cost_of(spellings, key_of(word, 0, _shorten_runs(codes, start, end, kinds, singles, word)[0]))
        if cost < least:
            best, least = singles, cost
    return _shorten_runs(codes, start, end, kinds, best, word)[0]


def put_word(word: Any, start: int, end: int, spellings: Table, phrases: Any, out: Any, n: int) -> int:
    """`don't` is read as `do not`. Only words that end in t are ever read as others."""
    out[n] = _SPACE
    entries = spellings[1]
    entry = find(spellings, key_of(word, start, end)) if word[end - 1] == _LETTER_T else 0
    if entry and entries[entry + READ_TO]:
        return copy(phrases, entries[entry + READ_FROM], entries[entry + READ_TO], out, n + 1)
    return copy(word, start, end, out, n + 1)


def _plan_split(word: Any, length: int, spellings: Table, plan: Any) -> bool:
    """Finds the likeliest words in a run of letters. `plan` gets, at each word's start, its end."""
    costs = LONGEST_TAG + 1  # where in `plan` the cost of each suffix is kept
    plan[costs + length] = 0
    for start in range(length - 1, -1, -1):
        plan[costs + start], key = NO_WORD, 0
        for end in range(start + 1, min(start + _LONGEST_PART, length) + 1):
            key = extend(key, word[end - 1])
            cost = cost_of(spellings, key) if plan[costs + end] < NO_WORD else NO_WORD
            # Nearly any two letters are some rare word; they must not glue a name into nonsense.
            is_likely = end - start > 2 or cost < _COMMON_SHORT_WORD
            if is_likely and cost + plan[costs + end] < plan[costs + start]:
                plan[costs + start] = cost + plan[costs + end]
                plan[start] = end
    at = words = 0
    while at < length and plan[costs] < NO_WORD:
        at, words = plan[at], words + 1
    return words > 0 and 5 * length >= 13 * words  # a mean of 2.6 letters


def _camel_end(codes: Any, start: int, end: int, kinds: Any) -> int:
    """The end of `Best`, `NBA` or `2024` in `BestNBAGame2024`."""
    at, kind = start + 1, kinds[codes[start]]
    if kind == UPPER and at < end and kinds[codes[at]] == LOWER:
        kind = kinds[codes[at]]
    while at < end and kinds[codes[at]] == kind:
        at += 1
    return at - 1 if kind == UPPER and at < end and kinds[codes[at]] == LOWER else at


def put_tag_words(codes: Any, start: int, end: int, kinds: Any, tables: Any, scratch: Any, out: Any, n: int) -> int:
    """The words of a hashtag: cut at its capitals, and where it has none, into the likeliest known words."""
    spellings, phrases, _ = tables
    word, plan = scratch
    key = 0
    for at in range(start, end):
        key = extend(key, lower(codes[at]))
    is_one_word = cost_of(spellings, key) < NO_WORD
    while start < end:
        if kinds[codes[start]] < DIGIT:
            start += 1
            continue
        stop = end if is_one_word else _camel_end(codes, start, end, kinds)
        length = unstretch(codes, start, stop, kinds, spellings, word)
        is_name = length <= _LONGEST_NAME and kinds[codes[start]] == UPPER and kinds[codes[stop - 1]] == LOWER
        may_split = 4 < length <= LONGEST_TAG and not is_name and cost_of(spellings, key_of(word, 0, length)) == NO_WORD
        is_split = may_split and _plan_split(word, length, spellings, plan)
        at = 0
        while at < length:
            cut = plan[at] if is_split else length
            n = put_word(word, at, cut, spellings, phrases, out, n)
            at = cut
        start = stop
    return n
