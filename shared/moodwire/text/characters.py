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

# Letters and digits come last, so that one comparison finds them.
UNSEEN, SPACE, UNREAD, PUNCTUATION, SYMBOL, FLAG_LETTER, DIGIT, LOWER, UPPER = range(9)

_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7}|#[xX][0-9a-fA-F]{1,6}|[A-Za-z]{2,8});")
_ENTITY_OR_CHARACTER = re.compile(f"{_ENTITY.pattern}|.", re.DOTALL)
# Unicode's reordering of a run of combining marks is quadratic, so runs are cut.
_NOT_ASCII = re.compile(r"[^\x00-\x7f]{1,256}")
_PLAINER = str.maketrans(dict.fromkeys("´‘’‛ʼ′", "'") | dict.fromkeys("“”„«»", '"') | {"–": "-", "—": "-", "™": " "})
_DROPPED = re.compile(
    "\u200d[\u2640\u2642]"  # the gender of an emoji
    "|[\U0001f3fb-\U0001f3ff"  # skin tones
    "\ufe00-\ufe0f\u20e3\U000e0020-\U000e007f"  # variation selectors, keycaps and flag tags
    "\u0300-\u036f"  # accents
    "\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ufffd]"  # what does not show
)
HAN = re.compile("[\u3400-\u9fff]+")
KINDS = np.zeros(0x110000, np.int8)  # by code point; filled in as characters are met


def _fold_run(run: str) -> str:
    plain = _DROPPED.sub("", unicodedata.normalize("NFKD", run.translate(_PLAINER)))
    return unicodedata.normalize("NFC", plain.lower())


_folded_runs = WordCache(_fold_run, 10_000)


def fold(text: str) -> str:
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text)
    if "`" in text:
        text = text.replace("`", "'")
    return text if text.isascii() else _NOT_ASCII.sub(lambda run: _folded_runs[run[0]], text)


def fold_with_origins(text: str) -> tuple[str, list[int]]:
    """The folded text and, for each of its characters and for its end, the offset in `text`."""
    pieces, origins = [], []
    for found in _ENTITY_OR_CHARACTER.finditer(text):
        pieces.append(fold(found[0]))
        origins += [found.start()] * len(pieces[-1])
    return "".join(pieces), [*origins, len(text)]


def character_kinds(codes: Codes) -> NDArray[np.int8]:
    """The table, filled in for at least these."""
    rare = codes[codes > 127]
    for code in set(rare[KINDS[rare] == UNSEEN].tolist()):
        KINDS[code] = _kind(chr(code))
    return KINDS


def _kind(character: str) -> int:
    category = unicodedata.category(character)
    if character.isspace():
        return SPACE
    if character.isalnum():
        return DIGIT if character.isdecimal() else UPPER if "A" <= character <= "Z" else LOWER
    if "\U0001f1e6" <= character <= "\U0001f1ff":
        return FLAG_LETTER
    if category == "So" or (category == "Cn" and character > "\U0001f000"):  # an emoji newer than Python's tables
        return SYMBOL
    return UNREAD if character in "'_|^~\\[]{}<>=" or category[0] in "CM" else PUNCTUATION


KINDS[:128] = [_kind(chr(code)) for code in range(128)]


@cache
def chinese_cutter() -> Callable[[str], list[str]]:
    try:
        from rjieba import cut
    except ImportError:
        raise MoodwireError("Chinese needs the `zh` extra: pip install '.[zh]'") from None
    cutter: Callable[[str], list[str]] = cut
    return cutter
