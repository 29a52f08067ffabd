import re
from collections.abc import Iterable

# Only Latin letters need a boundary: emoji and Chinese stand against their neighbours.
_LETTER = "[0-9a-zà-ɏ_]"


def any_word(words: Iterable[str]) -> re.Pattern[str]:
    """Finds any of these words or phrases, whole and in any case."""

    def bounded(word: str) -> str:
        starts, ends = (bool(re.match(_LETTER, end, re.I)) for end in (word[:1], word[-1:]))
        return f"(?<!{_LETTER})" * starts + re.escape(word) + f"(?!{_LETTER})" * ends

    return re.compile("|".join(map(bounded, words)), re.I)
