"""From a run of characters between spaces to the words that the model reads."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from enum import Enum
from typing import NamedTuple

from moodwire.errors import MoodwireError
from moodwire.text.characters import fold
from moodwire.text.spelling import Speller

HANDLE, CASHTAG, NUMBER, FLAG = "<handle>", "<cashtag>", "<number>", "<flag>"


class Kind(Enum):
    WORD = ""
    HASHTAG = "#"
    HANDLE = "@"
    CASHTAG = "$"
    SIGN = "sign"  # an emoji, emoticon or number
    PUNCTUATION = "punctuation"


class Unit(NamedTuple):
    """One thing that the author wrote. Names are matched by `key`; the model reads `words`."""

    kind: Kind
    key: str
    words: tuple[str, ...]


_UNIT = re.compile(
    r"""(?P<url>(?i:https?://|www\.|pic\.twitter\.com/)[!-~]*)
    |(?P<face></?3+(?!\d)|(?<![^\W\d])(?<!\d)[:;=]['\-^]?(?:[/\\|DPpOoSs](?![\w/])|D+\b)
        |[:;=]['\-^]?(?:\)+|\(+|[\]\[](?!\w))|^\(:$|^\):$|\^_*\^|-_+-|>[._]?<|\b[Tt]_[Tt]\b)
    |(?P<tag>(?<![A-Za-z0-9])(?:[@#]_*[^\W_]\w*|\$[A-Za-z]{1,8}\b))
    |(?P<number>\d+(?:[.,:]\d+)*(?![^\W_]))
    |(?P<word>[^\W_]+(?:'[^\W_]+)*|'[sS]\b)
    |(?P<flag>[\U0001f1e6-\U0001f1ff]{1,2})
    |(?P<symbol>[?!]+|(?P<repeated>\S)(?P=repeated)*)""",
    re.VERBOSE,
)
_AUXILIARIES = "do does did is are was were has have had could would should must need"
_CONTRACTIONS = {
    spelling: words
    for stem, words in (
        *((auxiliary, (auxiliary, "not")) for auxiliary in _AUXILIARIES.split()),
        ("ca", ("can", "not")),
        ("wo", ("will", "not")),
        ("ai", ("is", "not")),
        ("", ("not",)),
    )
    for spelling in (f"{stem}n't", f"{stem}nt")
} | {"cannot": ("can", "not")}
_UNREAD_SYMBOLS = frozenset("'_|^~\\[]{}<>=")
_MEANINGFUL_NUMBERS = frozenset([*map(str, range(11)), "100"])
_HAN = re.compile("[\u3400-\u9fff]")


class Cleaner:
    def __init__(self, counts: Mapping[str, int], language: str) -> None:
        self._speller = Speller(counts)
        self._cut_chinese = _chinese_cutter() if language == "zh" else None

    def __call__(self, chunk: str) -> tuple[Unit, ...]:
        if chunk.isalpha() and chunk.isascii():
            return (self._word(chunk),)
        units: list[Unit] = []
        for found in _UNIT.finditer(fold(chunk)):
            written = found[0]
            match found.lastgroup:
                case "word":
                    units += self._words(written)
                case "tag":
                    units.append(self._tag(written))
                case "number":
                    read = written if written in _MEANINGFUL_NUMBERS else NUMBER
                    units.append(Unit(Kind.SIGN, written, (read,)))
                case "face":
                    units.append(Unit(Kind.SIGN, written, (_plain_face(written),)))
                case "flag":
                    units.append(Unit(Kind.SIGN, written, (FLAG,)))
                case "symbol":
                    units += _symbols(written)
        return tuple(units)

    def segments(self, letters: str) -> list[str]:
        """The words in a run of letters: itself, unless it is Chinese."""
        return self._cut_chinese(letters) if self._cut_chinese and _HAN.search(letters) else [letters]

    def _words(self, written: str) -> list[Unit]:
        if len(written) > 2 and written[-2:] in ("'s", "'S"):
            return [*self._words(written[:-2]), Unit(Kind.WORD, "s", ("'s",))]
        return [self._word(segment) for segment in self.segments(written)]

    def _word(self, written: str) -> Unit:
        word = self._speller.unstretch(written.lower())
        return Unit(Kind.WORD, word.replace("'", ""), _CONTRACTIONS.get(word, (word,)))

    def _tag(self, written: str) -> Unit:
        kind, key = Kind(written[0]), written[1:].replace("_", "").lower()
        if kind is not Kind.HASHTAG:
            return Unit(kind, key, (HANDLE if kind is Kind.HANDLE else CASHTAG,))
        parts = [part for word in self._speller.split_tag(written[1:]) for part in self.segments(word)]
        return Unit(kind, key, ("#", *(word for part in parts for word in _CONTRACTIONS.get(part, (part,)))))


def _plain_face(face: str) -> str:
    return re.sub(r"(.)\1+", r"\1", face if "_" in face else face.replace("-", "").replace("=", ":")).lower()


def _symbols(run: str) -> list[Unit]:
    first = run[0]
    category = unicodedata.category(first)
    if first in _UNREAD_SYMBOLS or (category[0] in "CM" and first < "\U0001f000"):
        return []
    if category in ("So", "Cn"):  # an emoji newer than Python's tables is unassigned
        return [Unit(Kind.SIGN, first, (first,) * min(len(run), 2))]
    if first in "?!":
        read = "?!" if "?" in run and "!" in run else run[:2]
    else:
        read = "..." if run.startswith("..") else first
    return [Unit(Kind.PUNCTUATION, run[:2], (read,))]


def _chinese_cutter() -> Callable[[str], list[str]]:
    try:
        from rjieba import cut
    except ImportError:
        raise MoodwireError("Chinese needs the `zh` extra: pip install '.[zh]'") from None
    cutter: Callable[[str], list[str]] = cut
    return cutter
