"""Folding the many ways to write a character into one, and telling what kind each is."""

import html
import re
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from moodwire.errors import MoodwireError
from moodwire.text.cache import WordCache
from moodwire.text.word_table import Codes

UNSEEN, SPACE, UNREAD, PUNCTUATION, SYMBOL, FLAG_LETTER = range(6)
# The letters and marks of scripts that put no spaces between words, such as Thai.
UNSPACED_LETTER, UNSPACED_MARK = 6, 7
# What other words are made of comes last, so that `kind >= DIGIT` finds it. A mark, such as a Hindi vowel, is LOWER.
DIGIT, LOWER, UPPER = 8, 9, 10

HAN = re.compile("[\u3400-\u9fff]+")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff]")  # Thai, Lao, Burmese, Khmer, kana

_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]{2,8});")
_ENTITY_OR_CHARACTER = re.compile(f"{_ENTITY.pattern}|.", re.DOTALL)
# Unicode's reordering of a run of combining marks is quadratic, so both of these cut runs.
_NOT_ASCII_WITH_BASE = re.compile(r"[A-Za-z]?[^\x00-\x7f]{1,256}")
# The commonest lower-case Latin and Arabic letters are left out, for speed: folding would not change them.
_MAY_NEED_FOLDING = re.compile("[^\x00-\x7f\u00df-\u00ff\u0621-\u063f\u0641-\u064a]{1,256}")
_PLAINER = str.maketrans(dict.fromkeys("´‘’‛ʼ′", "'") | dict.fromkeys("“”„«»", '"') | {"–": "-", "—": "-", "™": " "})
_DROPPED = re.compile(
    "\u200d[\u2640\u2642]"  # the gender of an emoji
    "|[\U0001f3fb-\U0001f3ff"  # skin tones
    "\ufe00-\ufe0f\U000e0020-\U000e007f"  # variation selectors and flag tags
    "\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff"  # decoration: accents that are part of no letter, keycaps
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c7"  # Hebrew's optional vowels
    "\u0610-\u061a\u0640\u064b-\u065f\u0670"  # Arabic's optional vowels, and its stretching stroke
    "\u00ad\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffd]"  # what does not show
)

# The two tables of letters below go by code point, and end here.
LETTERS_END = 0x2000
_ACCENTED_BLOCKS = (range(0xC0, 0x530), range(0x1E00, LETTERS_END))  # Latin, Greek and Cyrillic
_WRITTEN_EITHER_WAY = {"أ": "ا", "إ": "ا", "آ": "ا", "ٱ": "ا", "ى": "ي", "ة": "ه", "ς": "σ"}


def _fold_run(run: str) -> str:
    return _DROPPED.sub("", unicodedata.normalize("NFKC", run.translate(_PLAINER)).lower())


_folded_runs = WordCache(_fold_run, 10_000)


def fold(text: str) -> str:
    """The text with entities decoded, letters composed and unstyled, and all but A to Z in lower case."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text)
    if "`" in text:
        text = text.replace("`", "'")
    if text.isascii():
        return text
    if not unicodedata.is_normalized("NFC", text):
        text = _NOT_ASCII_WITH_BASE.sub(lambda run: unicodedata.normalize("NFC", run[0]), text)
    return _MAY_NEED_FOLDING.sub(lambda run: _folded_runs[run[0]], text)


def fold_with_origins(text: str) -> tuple[str, list[int]]:
    """The folded text and, for each of its characters and for its end, the offset in `text`."""
    pieces, origins = [], []
    for found in _ENTITY_OR_CHARACTER.finditer(text):
        pieces.append(fold(found[0]))
        origins += [found.start()] * len(pieces[-1])
    return "".join(pieces), [*origins, len(text)]


@cache
def unaccented_letters() -> Codes:
    """For each code point, that of the same letter without its accents."""
    table = np.arange(LETTERS_END, dtype=np.int32)
    for block in _ACCENTED_BLOCKS:
        table[block.start : block.stop] = [ord(unicodedata.normalize("NFD", chr(code))[0]) for code in block]
    return table


@cache
def key_letters() -> Codes:
    """For each code point, the one that stands for it in a key: people type a name with or without its accents."""
    table = unaccented_letters().copy()
    table[ord("A") : ord("Z") + 1] += ord("a") - ord("A")
    for letter, plain in _WRITTEN_EITHER_WAY.items():
        table[ord(letter)] = ord(plain)
    return table


def without_accents(codes: Codes) -> Codes:
    places = np.flatnonzero(codes > 127)
    places = places[codes[places] < LETTERS_END]
    plain = codes.copy()
    plain[places] = unaccented_letters()[codes[places]]
    plain.flags.writeable = codes.flags.writeable  # or numba would compile the scanner twice
    return plain


def is_word(text: str) -> bool:
    """As `str.isalnum`, but a combining mark counts as a letter."""
    return text.isalnum() or (bool(text) and all(c.isalnum() or unicodedata.category(c)[0] == "M" for c in text))


class CharacterKinds:
    """The kind of each code point, worked out when it is first met."""

    def __init__(self, *, latin_only: bool, han_is_unspaced: bool) -> None:
        """With `latin_only` a mark ends a word, and no script is unspaced."""
        self._latin_only = latin_only
        self._han_is_unspaced = han_is_unspaced
        self.table: NDArray[np.int8] = np.zeros(0x110000, np.int8)
        self.table[:128] = [self._kind(chr(code)) for code in range(128)]

    def meet(self, codes: Codes) -> None:
        rare = codes[codes > 127]
        for code in set(rare[self.table[rare] == UNSEEN].tolist()):
            self.table[code] = self._kind(chr(code))

    def _kind(self, character: str) -> int:
        category = unicodedata.category(character)
        if character.isspace():
            return SPACE
        if character.isdecimal():
            return DIGIT
        if character.isalnum():
            if self._is_unspaced(character):
                return UNSPACED_LETTER
            return UPPER if "A" <= character <= "Z" else LOWER
        if category in ("Mn", "Mc") and not self._latin_only:
            return UNSPACED_MARK if self._is_unspaced(character) else LOWER
        if "\U0001f1e6" <= character <= "\U0001f1ff":
            return FLAG_LETTER
        is_newer_emoji = category == "Cn" and character > "\U0001f000"  # than Python's tables
        if category == "So" or is_newer_emoji:
            return SYMBOL
        return UNREAD if character in "'_|^~\\[]{}<>=" or category[0] in "CM" else PUNCTUATION

    def _is_unspaced(self, character: str) -> bool:
        if self._latin_only:
            return False
        return bool(_UNSPACED.match(character) or (self._han_is_unspaced and HAN.match(character)))


@cache
def chinese_cutter() -> Callable[[str], list[str]]:
    try:
        from rjieba import cut
    except ImportError:
        raise MoodwireError("Chinese needs the `zh` extra: pip install '.[zh]'") from None
    cutter: Callable[[str], list[str]] = cut
    return cutter
