"""The words and word pairs that set some posts apart from others."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import pairwise

from moodwire.text.lexicon import Lexicon

Phrase = tuple[str, ...]

_LEAST_POSTS = 2
_EVERYDAY_POSTS = 2_000
_SAME_POSTS = 0.6


class PhraseCounts:
    """How many distinct posts have each phrase, by lemma."""

    def __init__(self, texts: Iterable[str], lexicon: Lexicon) -> None:
        self.counts: Counter[Phrase] = Counter()
        self._spellings: dict[str, Counter[str]] = defaultdict(Counter)
        distinct = set(map(tuple, lexicon.terms(list(texts))))
        self.posts = len(distinct)
        for words in distinct:
            for word, term in words:
                if term:
                    self._spellings[term][word] += 1
            pairs = {(a, b) for (_, a), (_, b) in pairwise(words) if a and b and a != b}
            self.counts.update({(term,) for _, term in words if term} | pairs)

    def share(self, phrase: Phrase) -> float:
        return self.counts[phrase] / max(self.posts, 1)

    def spelling(self, phrase: Phrase) -> str:
        return " ".join(max(sorted(self._spellings[term]), key=self._spellings[term].__getitem__) for term in phrase)


def distinctive(inside: PhraseCounts, outside: PhraseCounts, lexicon: Lexicon, limit: int) -> list[Phrase]:
    """By each phrase's part in the divergence from `outside`, which everyday usage fills in where it is thin."""
    prior = max(_EVERYDAY_POSTS - 10 * outside.posts, 100)
    strengths: dict[Phrase, float] = {}
    for phrase, count in inside.counts.items():
        usual = min(map(lexicon.usual_share, phrase)) / (10 if len(phrase) > 1 else 1)
        expected = (outside.counts[phrase] + prior * usual + 0.5) / (outside.posts + prior)
        if count >= _LEAST_POSTS and (share := inside.share(phrase)) > expected:
            strengths[phrase] = share * math.log(share / expected)

    # "customer service" says more than "customer" and "service", when they are mostly the same posts.
    for pair in [phrase for phrase in strengths if len(phrase) > 1]:
        for word in ((term,) for term in pair):
            if inside.counts[pair] >= _SAME_POSTS * inside.counts[word]:
                strengths[pair] = max(strengths[pair], strengths.pop(word, 0))
    return sorted(strengths, key=lambda phrase: (-strengths[phrase], phrase))[:limit]
