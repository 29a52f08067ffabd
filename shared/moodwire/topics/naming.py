"""A topic's name: the phrase, as its posts write it, that holds the most of its main terms."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from moodwire.text.cache import WordCache
from moodwire.text.characters import HAN, fold, key_letters
from moodwire.text.lexicon import Lexicon
from moodwire.text.noise import is_noise
from moodwire.topics.pool import Wording
from moodwire.topics.terms import terms_of

_WORD = r"[\w\u0300-\u036f\u064b-\u065f\u0900-\u0dff]+"  # with combining marks, which \w lacks
_TOKEN = re.compile(rf"https?://\S+|&\w+;|[#$@]?{_WORD}(?:['’]{_WORD})?")
_JOINERS = ("", " ", "-")
_MOST_WORDS = 4
_LONGEST_PHRASE = 50
_PHRASES_KEPT = 30
_SHARE_POWER = 0.22  # a longer phrase is written less often, and says more
_HASHTAG_WORTH = 0.5
_SECOND_PHRASE_WORTH = 0.85
_ONE_POST = 1.0
_HALF_LIFE = 100  # sampled posts
_CHARACTERS_READ = 400
_CACHED_WORDS, _CACHED_LANGUAGES = 10_000, 16


class Phrase(NamedTuple):
    spelling: str
    terms: tuple[str, ...]

    @property
    def key(self) -> str:
        """How it is kept: no term has a blank or a tab in it."""
        return f"{self.spelling}\t{' '.join(self.terms)}"

    @classmethod
    def of_key(cls, key: str) -> "Phrase":
        spelling, _, terms = key.partition("\t")
        return cls(spelling, tuple(terms.split()))


class _Token(NamedTuple):
    start: int
    end: int
    terms: list[str]
    may_link: bool  # as "for" does in "Pray for Boston"


def with_sample(
    phrases: Mapping[str, float], sample: Sequence[Wording], strengths: Mapping[str, float]
) -> dict[str, float]:
    """A topic's phrases once these posts of it are counted too. `strengths` are those of its main terms."""
    decay = 0.5 ** (len(sample) / _HALF_LIFE)
    counts = defaultdict(float, {key: count * decay for key, count in phrases.items()})
    for wording in sample:
        for key in set(_phrases(wording.text, list(_tokens(wording)), strengths)):
            counts[key] += 1
    ranked = sorted(counts, key=lambda key: (-_worth(Phrase.of_key(key), counts[key], strengths), key))
    return {key: counts[key] for key in ranked[:_PHRASES_KEPT]}


def without_phrases_of(phrases: Mapping[str, float], words: Collection[str]) -> dict[str, float]:
    """Without those that have any of these lower-case words."""
    return {key: count for key, count in phrases.items() if not _spells_any(Phrase.of_key(key).spelling, words)}


def shared(phrases: Mapping[str, float]) -> dict[str, float]:
    """A phrase of one post alone is neither shown nor saved, so nothing of it outlives that post."""
    return {key: count for key, count in phrases.items() if count > _ONE_POST}


def name_of(phrases: Mapping[str, float], strengths: Mapping[str, float]) -> str:
    """The best phrase, and a second if it is nearly as good and says something else. Empty if there is none."""
    spellings: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for key, count in shared(phrases).items():
        phrase = Phrase.of_key(key)
        spellings[phrase.terms][phrase.spelling] += count  # type: ignore[assignment]
    worths = {}
    for terms, counts in spellings.items():
        phrase = Phrase(max(counts, key=lambda spelling: (counts[spelling] * _plainness(spelling), spelling)), terms)
        worths[phrase] = _worth(phrase, counts.total(), strengths)
    ranked = sorted((phrase for phrase in worths if worths[phrase]), key=lambda one: (-worths[one], one.key))
    if not ranked:
        return ""
    best = ranked[0]
    others = (one for one in ranked if set(one.terms).isdisjoint(best.terms))
    second = next((one for one in others if worths[one] >= _SECOND_PHRASE_WORTH * worths[best]), None)
    return f"{best.spelling}, {second.spelling}" if second else best.spelling


def without_words(name: str, words: Collection[str]) -> str:
    """The name without whatever spells one of these lower-case words."""
    kept = _TOKEN.sub(lambda token: "" if _spells_any(token[0], words) else token[0], name)
    return " ".join(kept.split()).strip(" ,-")


def _spells_any(spelling: str, words: Collection[str]) -> bool:
    folded = fold(spelling).lower()
    both = f"{folded} {folded.translate(_key_letters())}"  # some lexicons read words without their accents
    if spelling.startswith("#") or HAN.search(spelling):
        return any(word in both for word in words)
    return any(word in words for word in (*re.findall(_WORD, both), *both.split()))


@cache
def _key_letters() -> list[int]:
    return list(key_letters().tolist())


def _worth(phrase: Phrase, count: float, strengths: Mapping[str, float]) -> float:
    strength = sum(strengths.get(term, 0) for term in phrase.terms)
    return float(strength * count**_SHARE_POWER * _plainness(phrase.spelling))


def _plainness(spelling: str) -> float:
    return _HASHTAG_WORTH if spelling.startswith("#") else 1


def _tokens(wording: Wording) -> Iterator[_Token]:
    text, lexicon, language = wording
    read = _word_reader(lexicon, language)
    for token in _TOKEN.finditer(text, endpos=_CHARACTERS_READ):
        start = token.start()
        for word in lexicon.cleaner.segments(token[0]):
            yield _Token(start, start + len(word), *read[word])
            start += len(word)


@lru_cache(_CACHED_LANGUAGES)
def _word_reader(lexicon: Lexicon, language: str | None) -> WordCache[tuple[list[str], bool]]:
    def terms_and_may_link(word: str) -> tuple[list[str], bool]:
        plain = fold(word).lower()
        if plain in lexicon.vocabulary.stop_words:
            return [], not is_noise(plain, language)
        if plain.startswith(("http", "@")):
            return [], False
        if plain.isascii() and lexicon.knows(term := lexicon.vocabulary.term(plain) or ""):  # most, and no scan
            return [term], False
        return list(terms_of([word], lexicon, language)[0]), False

    return WordCache(terms_and_may_link, _CACHED_WORDS)


def _phrases(text: str, tokens: Sequence[_Token], main: Collection[str]) -> Iterator[str]:
    """Runs of main terms, with at most one small word inside. A hashtag stands alone."""
    for first, opening in enumerate(tokens):
        terms: list[str] = []
        end, links = opening.start, 0
        for token in tokens[first : first + _MOST_WORDS]:
            is_tag = text[token.start] == "#"
            follows_on = text[end : token.start] in _JOINERS and not (terms and is_tag)
            if not follows_on or token.end - opening.start > _LONGEST_PHRASE:
                break
            end = token.end
            if any(term in main and term not in terms for term in token.terms):
                terms += token.terms
                yield Phrase(text[opening.start : end], tuple(terms)).key
                if is_tag:
                    break
            elif terms and token.may_link and not links:
                links += 1
            else:
                break
