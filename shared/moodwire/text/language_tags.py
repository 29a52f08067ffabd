"""Reading the language that a platform or an export says a post is in."""

import re
from functools import lru_cache

# What platforms put in `lang` when they do not know, or when a post has no words.
_UNDETERMINED = frozenset(("und", "un", "mul", "zxx", "art", "qam", "qct", "qht", "qme", "qst", "nan", "xx"))
_OTHER_NAMES = {
    "ar": "ara arb arz ary arabic العربية",
    "de": "deu ger german deutsch",
    "en": "eng english",
    "es": "spa spanish español",
    "fr": "fra fre french français",
    "he": "iw",
    "id": "in ind",
    "it": "ita italian italiano",
    "nl": "nld dut dutch",
    "no": "nb nn",
    "pt": "por portuguese português",
    "tl": "fil",
    "zh": "zho chi cn chinese",
}
_CODES = {name: code for code, names in _OTHER_NAMES.items() for name in names.split()}


@lru_cache(maxsize=500)
def tagged_language(tag: str) -> str | None:
    """`pt` for `pt-BR`, `por` or `Portuguese`. None where the tag names no language."""
    name = re.split(r"[-_,; (]", tag.strip().lower())[0]
    code = _CODES.get(name, name)
    return code if re.fullmatch("[a-z]{2,3}", code) and code not in _UNDETERMINED else None
