"""Guessing a language from its letters, where word frequencies know nothing: CLD3 has a hundred languages."""

import re
from typing import NamedTuple

from gcld3 import NNetLanguageIdentifier

from moodwire.text.characters import HAN, fold
from moodwire.text.language_tags import tagged_language

_MOST_CHARACTERS = 2000
_CLD3_BYTES = 700
# CLD3 is sure of itself on any scrap, so its answer is clear only for this many bytes too.
_CLEAR_PROBABILITY = 0.99
_CLEAR_BYTES = 12

_NOT_PROSE = re.compile(r"https?://\S+|[@#$]\w+", re.ASCII)
_LATIN_LETTERS = re.compile("[A-Za-z\u00c0-\u024f]+")
_KANA = re.compile("[\u3041-\u3096\u30a1-\u30fa]")
_HANGUL = re.compile("[\uac00-\ud7a3]")


class Guess(NamedTuple):
    language: str
    is_clear: bool


class LetterGuesser:
    def __init__(self) -> None:
        self._cld3 = NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=_CLD3_BYTES)

    def guess(self, text: str) -> Guess:
        prose = _NOT_PROSE.sub(" ", text[:_MOST_CHARACTERS]).encode(errors="replace")
        answer = self._cld3.FindLanguage(prose)
        is_long_enough = len(prose.replace(b" ", b"")) >= _CLEAR_BYTES
        language = tagged_language(answer.language) or "und"
        return Guess(language, is_long_enough and answer.probability >= _CLEAR_PROBABILITY)

    def guess_without_latin(self, text: str, expected: str) -> Guess:
        """Japanese and Chinese are told by their scripts: CLD3 is slow, and often wrong on a few characters."""
        text = fold(text[:_MOST_CHARACTERS])
        if len(_KANA.findall(text)) > 1:  # one may be part of a face
            return Guess("ja", True)
        if HAN.search(text) and not _HANGUL.search(text):
            return Guess("ja" if expected == "ja" else "zh", True)
        return self.guess(_LATIN_LETTERS.sub(" ", text))
