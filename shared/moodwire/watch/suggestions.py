"""Handles and hashtags that a watch term may be missing."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from moodwire.text.names import Name, parse_name
from moodwire.watch.terms import WatchTerm

_TAG = re.compile(r"(?<!\w)[@#$]\w{2,60}")
_SHORTEST_STEM = 4
_MOST_SUGGESTIONS = 8
_LEAST_POSTS = 5
_LEAST_SHARE = 0.1  # of the term's matches


class Suggestion(NamedTuple):
    spelling: str
    posts: int


def count_tags(texts: Iterable[str]) -> Counter[str]:
    """How many of the texts have each handle, hashtag and cashtag."""
    return Counter(tag for text in texts for tag in set(_TAG.findall(text)))


def suggest_spellings(term: WatchTerm, unmatched_tags: Counter[str]) -> list[Suggestion]:
    """Tags that hold the name or begin with its first word, such as @SouthwestAir for Southwest Airlines."""
    names = [parse_name(phrase) for phrase in (term.name, *term.spellings)]
    posts: Counter[str] = Counter()
    commonest_spellings: dict[str, str] = {}
    for tag, count in unmatched_tags.most_common():
        key = tag[1:].replace("_", "").lower()
        if any(_resembles(key, name) for name in names):
            posts[commonest_spellings.setdefault(tag.lower(), tag)] += count
    return [Suggestion(spelling, count) for spelling, count in posts.most_common(_MOST_SUGGESTIONS)]


def missed_spellings(term: WatchTerm, all_tags: Counter[str], matched_texts: Sequence[str]) -> list[Suggestion]:
    """Only those that would add much to the term."""
    least_posts = max(_LEAST_POSTS, _LEAST_SHARE * len(matched_texts))
    suggestions = suggest_spellings(term, all_tags - count_tags(matched_texts))
    return [suggestion for suggestion in suggestions if suggestion.posts >= least_posts]


def _resembles(key: str, name: Name) -> bool:
    if key == name.joined and not name.literal:  # it is a spelling already, so its post was excluded
        return False
    holds_the_name = len(name.joined) >= _SHORTEST_STEM and name.joined in key
    starts_with_its_first_word = len(name.keys[0]) >= _SHORTEST_STEM and key.startswith(name.keys[0])
    starts_with_the_name = len(name.joined) > 1 and key.startswith(name.joined)
    return holds_the_name or starts_with_its_first_word or starts_with_the_name
