"""The words and word pairs that set some posts apart from others."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from moodwire.text.groups import LanguageGroup
from moodwire.text.lexicon import Lexicon, Terms

Phrase = tuple[str, ...]  # of one or two terms

_LEAST_POSTS = 2
_EVERYDAY_POSTS = 2_000
_SAME_POSTS = 0.6
_PAIR_RARITY = 10  # a pair is taken to be this much rarer than the rarer of its words
# What joins two nouns where English would put them side by side: "atención al cliente" is a pair.
_LINKS = {
    "es": frozenset("de del al".split()),
    "pt": frozenset("de do da ao".split()),
    "fr": frozenset("de du des d' à au".split()),
    "it": frozenset("di del della dell' d' al".split()),
}


@dataclass
class _LanguageCounts:
    lexicon: Lexicon
    posts: int
    counts: Counter[Phrase]


class PhraseCounts:
    """How many distinct posts have each phrase, by lemma."""

    def __init__(self, groups: Iterable[LanguageGroup]) -> None:
        self.posts = 0
        self.counts: Counter[Phrase] = Counter()
        self.by_language: dict[str | None, _LanguageCounts] = {}
        self._spellings: dict[Phrase, list[str]] = defaultdict(list)
        for group in groups:
            links = _LINKS.get(group.language or "", frozenset())
            distinct = set(map(tuple, group.lexicon.terms(group.texts)))
            counts: Counter[Phrase] = Counter()
            for words in distinct:
                spelt = dict(_phrases(list(words), links))
                counts.update(spelt.keys())
                for phrase, spelling in spelt.items():
                    self._spellings[phrase].append(spelling)
            self.by_language[group.language] = _LanguageCounts(group.lexicon, len(distinct), counts)
            self.posts += len(distinct)
            self.counts.update(counts)

    def share(self, phrase: Phrase) -> float:
        return self.counts[phrase] / max(self.posts, 1)

    def terms_in(self, names: Sequence[str]) -> set[str]:
        """The words of these names, and the lemmas that they have in any of the posts' languages."""
        lexicons = {counts.lexicon for counts in self.by_language.values()}
        words = [word for lexicon in lexicons for name in lexicon.terms(names) for word in name]
        return {form for word, term in words if term for form in (word, term)}

    def spelling(self, phrase: Phrase) -> str:
        """The commonest way to write it."""
        ((commonest, _),) = Counter(sorted(self._spellings[phrase])).most_common(1)
        return commonest


def distinctive(inside: PhraseCounts, outside: PhraseCounts, limit: int) -> list[Phrase]:
    """By each phrase's part in the divergence from `outside`.

    Each language is compared with itself, or else the everyday words of whichever is commoner inside would lead.
    """
    strengths: dict[Phrase, float] = defaultdict(float)
    for language, own in inside.by_language.items():
        others = outside.by_language.get(language) or _LanguageCounts(own.lexicon, 0, Counter())
        for phrase, divergence in _divergences(own, others):
            strengths[phrase] += divergence * own.posts / inside.posts

    # "customer service" says more than "customer" and "service", when they are mostly the same posts.
    for pair in sorted(phrase for phrase in strengths if len(phrase) > 1):
        for word in ((term,) for term in pair):
            if inside.counts[pair] >= _SAME_POSTS * inside.counts[word]:
                strengths[pair] = max(strengths[pair], strengths.pop(word, 0))
    return sorted(strengths, key=lambda phrase: (-strengths[phrase], phrase))[:limit]


def _phrases(words: Terms, links: frozenset[str]) -> Iterator[tuple[Phrase, str]]:
    """Each term and each pair of terms, with its spelling."""
    previous_term = None
    spelt_so_far = ""
    for word, term in words:
        if term:
            yield (term,), word
            if previous_term and previous_term != term:
                yield (previous_term, term), spelt_so_far + word
            previous_term = term
            spelt_so_far = f"{word} "
        elif word in links:
            spelt_so_far += word if word.endswith("'") else f"{word} "
        else:
            previous_term = None


def _divergences(inside: _LanguageCounts, outside: _LanguageCounts) -> Iterator[tuple[Phrase, float]]:
    """For the phrases that are commoner inside. Everyday usage fills in where `outside` is thin."""
    everyday_posts = max(_EVERYDAY_POSTS - 10 * outside.posts, 100)
    for phrase, count in inside.counts.items():
        if count < _LEAST_POSTS:
            continue
        usual = min(map(inside.lexicon.usual_share, phrase)) / (_PAIR_RARITY if len(phrase) > 1 else 1)
        expected = (outside.counts[phrase] + everyday_posts * usual + 0.5) / (outside.posts + everyday_posts)
        share = count / inside.posts
        if share > expected:
            yield phrase, share * math.log(share / expected)
