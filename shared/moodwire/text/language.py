"""Whether a post is in the model's language."""

import re

import pycld2

# What platforms put in `lang` when they do not know, or when a post has no words.
_UNDETERMINED = frozenset(("und", "un", "unknown", "mul", "zxx", "art", "qam", "qct", "qht", "qme", "qst"))
_THREE_LETTER_CODES = {"eng": "en", "english": "en", "zho": "zh", "chi": "zh", "chinese": "zh", "cn": "zh"}
_NOT_PROSE = re.compile(r"https?://\S+|[@#$]\w+|[^\w' ]")  # also drops the controls that CLD2 raises on
_NON_LATIN = re.compile(r"[^\W\x00-\u024f]")
_ENOUGH_PERCENT = 20
_SAMPLE_CHARACTERS = 2000


def declared_language(lang: str | None) -> str | None:
    code = re.split("[-_]", lang.lower())[0] if lang else "und"
    return None if code in _UNDETERMINED else _THREE_LETTER_CODES.get(code, code)


def other_language(text: str, language: str, *, guess: bool) -> str | None:
    """The text's language, on evidence that it is not this one. `guess` lowers the bar for a suspect text."""
    prose = _NOT_PROSE.sub(" ", text[:_SAMPLE_CHARACTERS])
    other_script = language == "en" and 2 * len(_NON_LATIN.findall(prose)) > len(prose.replace(" ", ""))
    reliable, _, candidates = pycld2.detect(prose, isPlainText=True, bestEffort=guess or other_script)
    shares = {code.partition("-")[0]: percent for _, code, percent, _ in candidates if code != "un"}
    is_foreign = reliable and shares.get(language, 0) < _ENOUGH_PERCENT
    return next(iter(shares), None) if is_foreign else None
