"""The words and word pairs that set some posts apart from others."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from moodwire.text.groups import LanguageGroup
from moodwire.text.lexicon import Lexicon, Terms
from moodwire.text.noise import is_listed, is_noise

Phrase = tuple[str, ...]  # of one or two terms

LEAST_POSTS = 2
_OPINIONS = Path(__file__).with_name("opinions.toml")
_LEAST_LIFT = 2  # a phrase must be this much commoner inside
_LEAST_RISE = 1.5
_LEAST_DEVIATIONS = 2.33  # p < 0.01
_FEW_POSTS = 20
_EVERYDAY_POSTS = 2_000
_SAME_POSTS = 0.5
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


def distinctive(
    inside: PhraseCounts, outside: PhraseCounts, limit: int, alike: Sequence[PhraseCounts] = ()
) -> list[Phrase]:
    """The phrases that are far commoner inside.

    `alike` has the same subject's posts with each other label. What is common in all of them, as "flight" is for an
    airline, sets nothing apart.
    """

    def share_in_any_mood(phrase: Phrase) -> float:
        return min((one.counts[phrase] / (one.posts + _FEW_POSTS) for one in alike if one.posts), default=0)

    return _ranked(inside, outside, _LEAST_LIFT, share_in_any_mood)[:limit]


def risen(now: PhraseCounts, before: PhraseCounts, limit: int) -> list[Phrase]:
    """The phrases that have grown by more than chance would bring. With no posts before, all are new."""

    def is_significant(phrase: Phrase) -> bool:
        pooled = (now.counts[phrase] + before.counts[phrase]) / (now.posts + before.posts)
        error = math.sqrt(pooled * (1 - pooled) * (1 / now.posts + 1 / before.posts))
        return now.share(phrase) - before.share(phrase) > _LEAST_DEVIATIONS * error

    ranked = _ranked(now, before, _LEAST_RISE, lambda _: 0)
    return [phrase for phrase in ranked if not before.posts or is_significant(phrase)][:limit]


def _ranked(
    inside: PhraseCounts, outside: PhraseCounts, least_lift: float, least_expected: Callable[[Phrase], float]
) -> list[Phrase]:
    """By each phrase's part in the divergence from `outside`. Opinion words come last, and noise not at all.

    Each language is compared with itself, or else the everyday words of whichever is commoner inside would lead.
    """
    strengths: dict[Phrase, float] = defaultdict(float)
    opinions = set()
    for language, own in inside.by_language.items():
        others = outside.by_language.get(language) or _LanguageCounts(own.lexicon, 0, Counter())
        for phrase, share, expected in _shares(own, others):
            expected = max(expected, least_expected(phrase))
            if share < least_lift * expected:
                continue
            words = {*phrase, *inside.spelling(phrase).split()}
            if any(is_noise(word, language) for word in words):
                continue
            if any(is_listed(_OPINIONS, word, language) for word in words):
                opinions.add(phrase)
            divergence = share * math.log(share / expected) - (share - expected)
            strengths[phrase] += divergence * own.posts / inside.posts

    _drop_repetitions(strengths, opinions, inside.counts)
    return sorted(strengths, key=lambda phrase: (phrase in opinions, -strengths[phrase], phrase))


def _drop_repetitions(strengths: dict[Phrase, float], opinions: set[Phrase], counts: Counter[Phrase]) -> None:
    words = {phrase for phrase in strengths if len(phrase) == 1}
    for pair in sorted(strengths.keys() - words - opinions):
        rarer, commoner = sorted(((term,) for term in pair), key=counts.__getitem__)
        # "customer service" says more than "customer" and "service", when they are mostly the same posts.
        replaced = [word for word in (rarer, commoner) if counts[pair] >= _SAME_POSTS * counts[word]]
        for word in replaced:
            strengths[pair] = max(strengths[pair], strengths.pop(word, 0))
        # "delayed flight" says no more than "delayed", when "flight" says nothing.
        if not replaced and rarer in words and commoner not in words:
            del strengths[pair]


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


def _shares(inside: _LanguageCounts, outside: _LanguageCounts) -> Iterator[tuple[Phrase, float, float]]:
    """Each phrase's share inside, and the share to expect. Everyday usage fills in where `outside` is thin."""
    everyday_posts = max(_EVERYDAY_POSTS - 10 * outside.posts, 100)
    for phrase, count in inside.counts.items():
        if count >= LEAST_POSTS:
            usual = min(map(inside.lexicon.usual_share, phrase)) / (_PAIR_RARITY if len(phrase) > 1 else 1)
            expected = (outside.counts[phrase] + everyday_posts * usual + 0.5) / (outside.posts + everyday_posts)
            yield phrase, count / inside.posts, expected
