"""Handles and hashtags that a watch term may be missing."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

from moodwire.features.lexicon import Lexicon
from moodwire.features.mentions import Name
from moodwire.features.watch import WatchTerm

_TAG = re.compile(r"(?<!\w)[@#$]\w{2,60}")
_SHORTEST_STEM = 4
_MOST = 8


def suggest_spellings(term: WatchTerm, unmatched: Iterable[str], lexicon: Lexicon) -> list[dict[str, Any]]:
    """Tags that hold the name or begin with its first word, such as @SouthwestAir for Southwest Airlines."""
    names = [Name.parse(phrase, lexicon) for phrase in (term.name, *term.spellings)]
    first_words = tuple(name.keys[0] for name in names if len(name.keys[0]) >= _SHORTEST_STEM)
    counts: Counter[str] = Counter()
    spellings: dict[str, str] = {}
    for tag, count in Counter(tag for text in unmatched for tag in set(_TAG.findall(text))).most_common():
        key = tag[1:].replace("_", "").lower()
        holds_name = any(name.joined in key for name in names if len(name.joined) >= _SHORTEST_STEM)
        if holds_name or key.startswith(first_words) or any(key.startswith(name.joined) for name in names):
            counts[spellings.setdefault(tag.lower(), tag)] += count
    return [{"spelling": spelling, "posts": count} for spelling, count in counts.most_common(_MOST)]
