"""The kernel that cuts folded text into units.

It writes a line a unit: its kind, its key, then each word that the model reads, after a space.
Each `_put` helper appends one at `n`, and gives where the text and the output go on from.
`tables` are the known spellings, the phrases that some are read as, and the letters of keys.
"""

from typing import Any

from moodwire.kernels import Kernel
from moodwire.text.characters import (
    DIGIT,
    FLAG_LETTER,
    LETTERS_END,
    LOWER,
    PUNCTUATION,
    SPACE,
    SYMBOL,
    UNSPACED_LETTER,
    UNSPACED_MARK,
)
from moodwire.text.spelling import (
    COST,
    NO_WORD,
    READ_FROM,
    READ_TO,
    copy,
    cost_of,
    lower,
    put_tag_words,
    put_word,
    unstretch,
)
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
# In place of a cost: a word such as l', a face that may touch a word, such as :), and one that may not, such as :D.
ELISION, FREE_FACE, LONE_FACE = NO_WORD + 1, NO_WORD + 2, NO_WORD + 3
_LONGEST_FACE, _LONGEST_CASHTAG, _LONGEST_ELISION, _LONGEST_SCHEME = 5, 8, 7, 5
_BLANK, _NEWLINE, _APOSTROPHE, _UNDERSCORE, _STOP, _COMMA, _COLON, _SLASH, _BANG, _QUERY = map(ord, " \n'_.,:/!?")
_ZERO, _ONE, _LETTER_S, _LETTER_T = map(ord, "01st")


def _kind_at(codes: Any, at: int, end: int, kinds: Any) -> int:
    return int(kinds[codes[at]]) if at < end else SPACE


def _stand_in(phrases: Any, which: int, out: Any, n: int) -> int:
    out[n] = _BLANK
    at = which * SLOT
    while phrases[at]:
        n += 1
        out[n] = phrases[at]
        at += 1
    return n + 1


def _key(kind: int, source: Any, start: int, end: int, tables: Any, out: Any, n: int) -> int:
    letters = tables[2]
    out[n] = kind
    for at in range(start, end):
        code = source[at]
        if kind == SIGN or (code != _APOSTROPHE and code != _UNDERSCORE):
            n += 1
            out[n] = letters[code] if code < LETTERS_END else code
    return n + 1


def _link_end(codes: Any, at: int, end: int, phrases: Any) -> int:
    for link in range(_FIRST_LINK, _LINKS_END):
        stop = at
        while stop < end and lower(codes[stop]) == phrases[link * SLOT + stop - at] != 0:
            stop += 1
        if not phrases[link * SLOT + stop - at]:  # the whole prefix matched
            while stop < end and 32 < codes[stop] < 127:
                stop += 1
            return stop
    return at


def _before_link(codes: Any, start: int, stop: int, end: int, phrases: Any) -> int:
    """Where a word that seems to stop at a colon really ends, if a link is run into it: `nowhttps://`."""
    if stop < end and codes[stop] == _COLON:
        for link_start in range(max(stop - _LONGEST_SCHEME, start + 1), stop):
            if _link_end(codes, link_start, end, phrases) > stop:
                return link_start
    return stop


def _number_end(codes: Any, at: int, end: int, kinds: Any) -> int:
    """Past `1,000.50` or `10:30`; not past `2nd`, which is a word."""
    number_end = at
    while True:
        while _kind_at(codes, at, end, kinds) == DIGIT:
            at += 1
        if _kind_at(codes, at, end, kinds) >= LOWER:
            return number_end
        number_end = at
        if _kind_at(codes, at + 1, end, kinds) != DIGIT:
            return at
        if codes[at] != _STOP and codes[at] != _COMMA and codes[at] != _COLON:
            return at
        at += 1


def _put_number(codes: Any, at: int, stop: int, tables: Any, out: Any, n: int) -> int:
    n = _key(SIGN, codes, at, stop, tables, out, n)
    # Only 0 to 10 and 100 are ratings.
    is_rating = stop - at == 1 or (stop - at <= 3 and codes[at] == _ONE and codes[at + 1] == codes[stop - 1] == _ZERO)
    if not is_rating:
        return _stand_in(tables[1], _NUMBER, out, n)
    out[n] = _BLANK
    return copy(codes, at, stop, out, n + 1)


def _is_ending(letter: int, codes: Any, at: int, end: int, kinds: Any) -> bool:
    """Whether an apostrophe and this letter, as in `'s`, end a word here."""
    return bool(
        codes[at] == _APOSTROPHE
        and at + 1 < end
        and lower(codes[at + 1]) == letter
        and _kind_at(codes, at + 2, end, kinds) < DIGIT
    )


def _is_elision(codes: Any, start: int, apostrophe: int, end: int, kinds: Any, spellings: Any) -> bool:
    if apostrophe - start >= _LONGEST_ELISION or _is_ending(_LETTER_T, codes, apostrophe, end, kinds):  # n't
        return False
    key = 0
    for at in range(start, apostrophe + 1):
        key = extend(key, lower(codes[at]))
    return cost_of(spellings, key) == ELISION


def _word_end(codes: Any, at: int, end: int, kinds: Any, spellings: Any) -> int:
    """An apostrophe between letters is part of the word. The word ends before that of `'s`, and after that of `l'`."""
    stop = at + 1
    while stop < end:
        if kinds[codes[stop]] < DIGIT:
            joins_letters = codes[stop] == _APOSTROPHE and _kind_at(codes, stop + 1, end, kinds) >= DIGIT
            if not joins_letters or _is_ending(_LETTER_S, codes, stop, end, kinds):
                break
            if _is_elision(codes, at, stop, end, kinds, spellings):
                return stop + 1
        stop += 1
    return stop


def _put_plain_word(
    codes: Any, at: int, end: int, kinds: Any, tables: Any, word: Any, out: Any, n: int
) -> tuple[int, int]:
    spellings, phrases, _ = tables
    stop = _before_link(codes, at, _word_end(codes, at, end, kinds, spellings), end, phrases)
    length = unstretch(codes, at, stop, kinds, spellings, word)
    n = _key(WORD, word, 0, length, tables, out, n)
    return stop, put_word(word, 0, length, spellings, phrases, out, n)


def _put_cluster(codes: Any, at: int, end: int, kinds: Any, tables: Any, out: Any, n: int) -> tuple[int, int]:
    """In a script without spaces, a letter and its marks stand for a word."""
    stop = at + 1
    while _kind_at(codes, stop, end, kinds) == UNSPACED_MARK:
        stop += 1
    n = _key(WORD, codes, at, stop, tables, out, n)
    out[n] = _BLANK
    return stop, copy(codes, at, stop, out, n + 1)


def _tag_end(codes: Any, at: int, end: int, kinds: Any) -> int:
    stop = at + 1
    letters = digits = 0
    while stop < end and (kinds[codes[stop]] >= DIGIT or codes[stop] == _UNDERSCORE):
        letters += kinds[codes[stop]] >= LOWER
        digits += kinds[codes[stop]] == DIGIT
        stop += 1
    if codes[at] == CASHTAG:
        is_all_letters = letters == stop - at - 1
        return stop if is_all_letters and 0 < letters <= _LONGEST_CASHTAG else at
    return stop if letters + digits > 0 else at


def _put_face(
    codes: Any, at: int, end: int, kinds: Any, tables: Any, touching: bool, out: Any, n: int
) -> tuple[int, int]:
    """The longest emoticon that starts here, if there is one."""
    spellings, phrases, _ = tables
    entries = spellings[1]
    key = face = stop = 0
    for last in range(at, min(at + _LONGEST_FACE, end)):
        key = extend(key, lower(codes[last]))
        entry = find(spellings, key)
        if entry > 0 and entries[entry + COST] >= FREE_FACE:
            face, stop = entry, last + 1
    if not face:
        return at, n
    while stop < end and codes[stop] == codes[stop - 1] != _SLASH:  # :)))
        stop += 1
    runs_on = stop < end and (kinds[codes[stop]] >= DIGIT or codes[stop] == _SLASH)
    if entries[face + COST] == LONE_FACE and (touching or runs_on):  # note:Do
        return at, n
    if runs_on and kinds[codes[stop - 1]] == DIGIT:  # <30
        return at, n
    read_from, read_to = entries[face + READ_FROM], entries[face + READ_TO]
    n = _key(SIGN, phrases, read_from, read_to, tables, out, n)
    out[n] = _BLANK
    return stop, copy(phrases, read_from, read_to, out, n + 1)


def _put_symbols(codes: Any, at: int, end: int, kinds: Any, tables: Any, out: Any, n: int) -> tuple[int, int]:
    """A run of one symbol, which says no more than two of it do."""
    phrases = tables[1]
    code, kind, stop = codes[at], kinds[codes[at]], at + 1
    if kind == FLAG_LETTER:
        stop += _kind_at(codes, stop, end, kinds) == FLAG_LETTER
        n = _key(SIGN, codes, at, stop, tables, out, n)
        return stop, _stand_in(phrases, _FLAG, out, n)
    exclaims = code == _BANG or code == _QUERY
    mixed = False
    while stop < end and (codes[stop] == code or (exclaims and (codes[stop] == _BANG or codes[stop] == _QUERY))):
        mixed = mixed or codes[stop] != code
        stop += 1
    two = min(at + 2, stop)
    if kind == SYMBOL:
        n = _key(SIGN, codes, at, at + 1, tables, out, n)
        for _ in range(at, two):
            out[n], out[n + 1] = _BLANK, code
            n += 2
    elif kind == PUNCTUATION:
        n = _key(MARK, codes, at, two, tables, out, n)
        if mixed or (code == _STOP and stop - at > 1):
            return stop, _stand_in(phrases, _SURPRISE if mixed else _ELLIPSIS, out, n)
        out[n] = _BLANK
        n = copy(codes, at, two if exclaims else at + 1, out, n + 1)
    return stop, n


def _put_unit(
    codes: Any, at: int, end: int, kinds: Any, tables: Any, scratch: Any, touching: bool, out: Any, n: int
) -> tuple[int, int]:
    """Tries each kind of unit in turn. `touching` is whether an ASCII letter or digit comes just before."""
    code, kind, phrases = codes[at], kinds[codes[at]], tables[1]
    stop = _link_end(codes, at, end, phrases) if kind >= LOWER else at
    if stop > at:
        return stop, n
    stop = _number_end(codes, at, end, kinds) if kind == DIGIT else at
    if stop > at:
        return stop, _put_number(codes, at, stop, tables, out, n)
    if kind >= DIGIT or _is_ending(_LETTER_S, codes, at, end, kinds):
        return _put_plain_word(codes, at, end, kinds, tables, scratch[0], out, n)
    if kind == UNSPACED_LETTER:
        return _put_cluster(codes, at, end, kinds, tables, out, n)
    may_be_tag = (code == HASHTAG or code == HANDLE or code == CASHTAG) and not touching
    stop = _tag_end(codes, at, end, kinds) if may_be_tag else at
    if stop > at:
        stop = _before_link(codes, at + 1, stop, end, phrases)
        n = _key(int(code), codes, at + 1, stop, tables, out, n)
        if code != HASHTAG:
            return stop, _stand_in(phrases, _HANDLE if code == HANDLE else _CASHTAG, out, n)
        n = _stand_in(phrases, _HASH, out, n)
        return stop, put_tag_words(codes, at + 1, stop, kinds, tables, scratch, out, n)
    if 39 < code < 95 and code != _STOP and code != _COMMA:  # only these can start a face
        stop, after = _put_face(codes, at, end, kinds, tables, touching, out, n)
        if stop > at:
            return stop, after
    return _put_symbols(codes, at, end, kinds, tables, out, n)


def _scan(
    codes: Any, offsets: Any, kinds: Any, tables: Any, scratch: Any, out: Any, out_offsets: Any, spans: Any
) -> int:
    """`spans`, unless it is empty, gets the start and end of each unit in `codes`."""
    n = units = 0
    for text in range(len(offsets) - 1):
        out_offsets[text] = n
        at, end = offsets[text], offsets[text + 1]
        while at < end:
            if kinds[codes[at]] == SPACE:
                at += 1
                continue
            touching = at > offsets[text] and kinds[codes[at - 1]] >= DIGIT and codes[at - 1] < 128
            start = at
            at, after = _put_unit(codes, at, end, kinds, tables, scratch, touching, out, n)
            if after > n:
                out[after] = _NEWLINE
                n = after + 1
                if len(spans):
                    spans[2 * units], spans[2 * units + 1] = start, at
                    units += 1
    out_offsets[len(offsets) - 1] = n
    return n


scan = Kernel(_scan)
