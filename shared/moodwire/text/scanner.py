"""The kernel that cuts folded text into units.

It writes a line a unit: its kind, its key, then each word that the model reads, after a space.
Each `_put` helper appends one at `n`, and gives where the text and the output go on from.
"""

from typing import Any

from moodwire.kernels import Kernel
from moodwire.text.characters import DIGIT, FLAG_LETTER, LOWER, PUNCTUATION, SPACE, SYMBOL
from moodwire.text.spelling import COST, NO_WORD, READ_FROM, READ_TO, copy, lower, put_tag_words, put_word, unstretch
from moodwire.text.word_table import extend, find

WORD, HASHTAG, HANDLE, CASHTAG, SIGN, MARK = map(ord, "w#@$sp")
# The phrases begin with these, each in a slot of the same width.
STAND_INS = (
    "<handle>",
    "<cashtag>",
    "<number>",
    "<flag>",
    "#",
    "...",
    "?!",
    "http://",
    "https://",
    "www.",
    "pic.twitter.com/",
)
SLOT = 20
_HANDLE, _CASHTAG, _NUMBER, _FLAG, _HASH, _ELLIPSIS, _SURPRISE, _FIRST_LINK = range(8)
_LINKS_END = len(STAND_INS)
# In place of a cost: a face that may touch a word, such as :), and one that may not, such as :D.
FREE_FACE, LONE_FACE = NO_WORD + 1, NO_WORD + 2
_LONGEST_FACE, _LONGEST_CASHTAG = 5, 8
_BLANK, _NEWLINE, _APOSTROPHE, _UNDERSCORE, _STOP, _COMMA, _COLON, _SLASH, _BANG, _QUERY = map(ord, " \n'_.,:/!?")
_ZERO, _ONE, _LETTER_S = map(ord, "01s")


def _kind_at(codes: Any, at: int, end: int, kinds: Any) -> int:
    return int(kinds[codes[at]]) if at < end else SPACE


def _stand_in(phrases: Any, which: int, out: Any, n: int) -> int:
    out[n], at = _BLANK, which * SLOT
    while phrases[at]:
        out[n + 1], n, at = phrases[at], n + 1, at + 1
    return n + 1


def _key(kind: int, source: Any, start: int, end: int, out: Any, n: int) -> int:
    out[n] = kind
    for at in range(start, end):
        if kind == SIGN or (source[at] != _APOSTROPHE and source[at] != _UNDERSCORE):
            out[n + 1], n = lower(source[at]), n + 1
    return n + 1


def _link_end(codes: Any, at: int, end: int, phrases: Any) -> int:
    for link in range(_FIRST_LINK, _LINKS_END):
        stop = at
        while stop < end and lower(codes[stop]) == phrases[link * SLOT + stop - at] != 0:
            stop += 1
        if not phrases[link * SLOT + stop - at]:
            while stop < end and 32 < codes[stop] < 127:
                stop += 1
            return stop
    return at


def _number_end(codes: Any, at: int, end: int, kinds: Any) -> int:
    """Past `1,000.50` or `10:30`; not past `2nd`, which is a word."""
    number_end = at
    while True:
        while _kind_at(codes, at, end, kinds) == DIGIT:
            at += 1
        if _kind_at(codes, at, end, kinds) >= LOWER:
            return number_end
        number_end = at
        if _kind_at(codes, at + 1, end, kinds) != DIGIT or not (
            codes[at] == _STOP or codes[at] == _COMMA or codes[at] == _COLON
        ):
            return at
        at += 1


def _put_number(codes: Any, at: int, stop: int, phrases: Any, out: Any, n: int) -> int:
    n = _key(SIGN, codes, at, stop, out, n)
    is_mark = stop - at == 1 or (stop - at <= 3 and codes[at] == _ONE and codes[at + 1] == codes[stop - 1] == _ZERO)
    if not is_mark:  # only 0 to 10 and 100 are ratings
        return _stand_in(phrases, _NUMBER, out, n)
    out[n] = _BLANK
    return copy(codes, at, stop, out, n + 1)


def _is_possessive(codes: Any, at: int, end: int, kinds: Any) -> bool:
    return bool(
        codes[at] == _APOSTROPHE
        and at + 1 < end
        and lower(codes[at + 1]) == _LETTER_S
        and _kind_at(codes, at + 2, end, kinds) < DIGIT
    )


def _put_plain_word(
    codes: Any, at: int, end: int, kinds: Any, lexis: Any, word: Any, out: Any, n: int
) -> tuple[int, int]:
    stop = at + 1
    while stop < end and (
        kinds[codes[stop]] >= DIGIT
        or (
            codes[stop] == _APOSTROPHE
            and _kind_at(codes, stop + 1, end, kinds) >= DIGIT
            and not _is_possessive(codes, stop, end, kinds)
        )
    ):
        stop += 1
    length = unstretch(codes, at, stop, kinds, lexis[0], word)
    return stop, put_word(word, 0, length, lexis[0], lexis[1], out, _key(WORD, word, 0, length, out, n))


def _tag_end(codes: Any, at: int, end: int, kinds: Any) -> int:
    stop, letters, digits = at + 1, 0, 0
    while stop < end and (kinds[codes[stop]] >= DIGIT or codes[stop] == _UNDERSCORE):
        letters, digits = letters + (kinds[codes[stop]] >= LOWER), digits + (kinds[codes[stop]] == DIGIT)
        stop += 1
    is_tag = 0 < letters == stop - at - 1 <= _LONGEST_CASHTAG if codes[at] == CASHTAG else letters + digits > 0
    return stop if is_tag else at


def _put_face(
    codes: Any, at: int, end: int, kinds: Any, lexis: Any, touching: bool, out: Any, n: int
) -> tuple[int, int]:
    (spellings, phrases), entries = lexis, lexis[0][1]
    key = face = stop = 0
    for last in range(at, min(at + _LONGEST_FACE, end)):
        key = extend(key, lower(codes[last]))
        entry = find(spellings, key)
        if entry > 0 and entries[entry + COST] > NO_WORD:
            face, stop = entry, last + 1
    if not face:
        return at, n
    while stop < end and codes[stop] == codes[stop - 1] != _SLASH:
        stop += 1
    runs_on = stop < end and (kinds[codes[stop]] >= DIGIT or codes[stop] == _SLASH)
    if (touching or runs_on) if entries[face + COST] == LONE_FACE else (runs_on and kinds[codes[stop - 1]] == DIGIT):
        return at, n
    n = _key(SIGN, phrases, entries[face + READ_FROM], entries[face + READ_TO], out, n)
    out[n] = _BLANK
    return stop, copy(phrases, entries[face + READ_FROM], entries[face + READ_TO], out, n + 1)


def _put_symbols(codes: Any, at: int, end: int, kinds: Any, phrases: Any, out: Any, n: int) -> tuple[int, int]:
    """A run of one symbol, which says no more than two of it do."""
    code, kind, stop, mixed = codes[at], kinds[codes[at]], at + 1, False
    if kind == FLAG_LETTER:
        stop += _kind_at(codes, stop, end, kinds) == FLAG_LETTER
        return stop, _stand_in(phrases, _FLAG, out, _key(SIGN, codes, at, stop, out, n))
    exclaims = code == _BANG or code == _QUERY
    while stop < end and (codes[stop] == code or (exclaims and (codes[stop] == _BANG or codes[stop] == _QUERY))):
        mixed, stop = mixed or codes[stop] != code, stop + 1
    two = min(at + 2, stop)
    if kind == SYMBOL:
        n = _key(SIGN, codes, at, at + 1, out, n)
        for _ in range(at, two):
            out[n], out[n + 1], n = _BLANK, code, n + 2
    elif kind == PUNCTUATION:
        n = _key(MARK, codes, at, two, out, n)
        if mixed or (code == _STOP and stop - at > 1):
            return stop, _stand_in(phrases, _SURPRISE if mixed else _ELLIPSIS, out, n)
        out[n] = _BLANK
        n = copy(codes, at, two if exclaims else at + 1, out, n + 1)
    return stop, n


def _put_unit(
    codes: Any, at: int, end: int, kinds: Any, lexis: Any, scratch: Any, touching: bool, out: Any, n: int
) -> tuple[int, int]:
    code, kind, phrases = codes[at], kinds[codes[at]], lexis[1]
    stop = _link_end(codes, at, end, phrases) if kind >= LOWER else at
    if stop > at:
        return stop, n
    stop = _number_end(codes, at, end, kinds) if kind == DIGIT else at
    if stop > at:
        return stop, _put_number(codes, at, stop, phrases, out, n)
    if kind >= DIGIT or _is_possessive(codes, at, end, kinds):
        return _put_plain_word(codes, at, end, kinds, lexis, scratch[0], out, n)
    may_be_tag = (code == HASHTAG or code == HANDLE or code == CASHTAG) and not touching
    stop = _tag_end(codes, at, end, kinds) if may_be_tag else at
    if stop > at:
        n = _key(int(code), codes, at + 1, stop, out, n)
        n = _stand_in(phrases, _HASH if code == HASHTAG else _HANDLE if code == HANDLE else _CASHTAG, out, n)
        return stop, put_tag_words(codes, at + 1, stop, kinds, lexis, scratch, out, n) if code == HASHTAG else n
    if 39 < code < 95 and code != _STOP and code != _COMMA:  # only these can start a face
        stop, after = _put_face(codes, at, end, kinds, lexis, touching, out, n)
        if stop > at:
            return stop, after
    return _put_symbols(codes, at, end, kinds, phrases, out, n)


def _scan(
    codes: Any, offsets: Any, kinds: Any, lexis: Any, scratch: Any, out: Any, out_offsets: Any, spans: Any
) -> int:
    """`spans`, unless it is empty, gets the start and end of each unit in `codes`."""
    n = units = 0
    for text in range(len(offsets) - 1):
        out_offsets[text], at, end = n, offsets[text], offsets[text + 1]
        while at < end:
            if kinds[codes[at]] == SPACE:
                at += 1
                continue
            touching = at > offsets[text] and kinds[codes[at - 1]] >= DIGIT and codes[at - 1] < 128
            start = at
            at, after = _put_unit(codes, at, end, kinds, lexis, scratch, touching, out, n)
            if after > n:
                out[after], n = _NEWLINE, after + 1
                if len(spans):
                    spans[2 * units], spans[2 * units + 1] = start, at
                    units += 1
    out_offsets[len(offsets) - 1] = n
    return n


scan = Kernel(_scan)
