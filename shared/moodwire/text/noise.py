"""Words that are never what a post is about: swear words, slurs and filler."""

import re
import tomllib
from functools import cache
from pathlib import Path

from moodwire.text.characters import key_letters

_LISTS = Path(__file__).with_name("noise.toml")


def is_noise(word: str, language: str | None) -> bool:
    """`word` is in lower case, as a lexicon gives it. Posts in every language swear in English too.

    >>> is_noise("fuckin", "en"), is_noise("mierda", "es"), is_noise("flood", "en")
    (True, True, False)
    """
    return is_listed(_LISTS, word, language)


def is_listed(lists: Path, word: str, language: str | None) -> bool:
    """For any file in the form of `noise.toml`."""
    return _pattern(lists, language).fullmatch(_key(word)) is not None


def _key(word: str) -> str:
    return word if word.isascii() else word.translate(_letters())


@cache
def _letters() -> list[int]:
    return list(key_letters().tolist())


@cache
def _pattern(path: Path, language: str | None) -> re.Pattern[str]:
    lists = tomllib.loads(path.read_text("utf-8"))
    sections = [lists["everywhere"], lists.get(language or "", {})]
    entries = [entry for section in sections for listed in section.values() for entry in listed.split()]
    return re.compile("|".join(_key(entry).replace("*", ".*") for entry in entries))
