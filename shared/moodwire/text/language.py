"""Telling each post's language from its words and its tag.

Every post has an expected language: its tag's, or else the home language, which is the first model's. Only clear
evidence in the text changes that. Word frequencies judge most posts. CLD3, which takes twenty times as long and
knows a hundred languages, is asked about the scripts and words that they do not know.
"""

import re
from collections.abc import Collection, Sequence

import numpy as np

from moodwire.arrays import Ints
from moodwire.text.language_by_letters import LetterGuesser
from moodwire.text.language_tags import tagged_language
from moodwire.text.word_frequencies import ARABIC, LATIN, OTHER_SCRIPT, SCRIPTS, STEPS_A_NAT, Tally, WordFrequencies
from moodwire.text.words import UNREADABLE, Words

# The log-odds that a language has before a word is read. One that no model reads has none.
_READABLE_PRIOR = 1
_HOME_PRIOR = 5
_TAG_PRIOR = 9
_NAME_LIKELIHOOD = 4  # what "Los Angeles" or "Real Madrid" may add to a language that the post is not in

# By its words' mean likelihood, a text is in none of the table's languages, or is surely in one.
_STRANGE_LIKELIHOOD = 4
_FLUENT_LIKELIHOOD = 6.5
_LEAST_WORDS = 4  # for either
_LEAST_LATIN_WORDS = 3  # that put a text outside a language which is seldom written so

_IN_ARABIC_LETTERS = ("ar", "fa", "ur", "ps", "sd", "ug", "ku", "ckb")
_SELDOM_ROMANISED = ("zh", "ja", "ko", "th", "ru", "uk", "he", "ar")  # unlike Hindi or Urdu
# Languages outside the table, each with those in it that it passes for. Only a tag tells them apart.
_KIN = {"gl": ("es", "pt"), "ast": ("es",), "oc": ("ca", "fr"), "lb": ("de",), "af": ("nl",), "ms": ("id",)}
_RULED_OUT = -(2**30)
_NAME = re.compile(r"\b[A-ZÀ-Þ][a-zß-ÿ]+ (?:[a-z]{2,3} )?[A-ZÀ-Þ][a-zß-ÿ]")


class LanguageDetector:
    def __init__(self, home: str, readable: Collection[str]) -> None:
        """`readable` has the languages that some model reads."""
        self._home = home
        self._readable = readable
        self._frequencies = WordFrequencies.read()
        self._columns = {language: column for column, language in enumerate(self._frequencies.languages)}
        self._priors = _priors(self._frequencies.languages, home, readable)
        self._letters = LetterGuesser()

    def languages(self, texts: Sequence[str], declared: Sequence[str | None], words: Words) -> list[str | None]:
        """For each text, or None where it has nothing to read. `words` are by the home language's lexicon."""
        languages: list[str | None] = [self._home] * len(texts)
        evidence = words.evidence_counts()
        _, _, common, rare = evidence.T
        # Nine in ten English posts are plainly English by their words, and cost nothing more.
        is_doubtful = common <= 1.5 * rare + 1 if self._home in self._columns else common < rare
        tags = {index: tag for index, name in enumerate(declared) if name and (tag := tagged_language(name))}
        for index, tag in tags.items():
            if tag != self._home:
                is_doubtful[index] = True
        for index in (evidence[:, UNREADABLE] == words.lengths).nonzero()[0].tolist():
            languages[index] = None
            is_doubtful[index] = False

        doubtful = is_doubtful.nonzero()[0]
        if len(doubtful):
            indices = doubtful.tolist()
            tally = self._frequencies.tally(words, doubtful)
            found = self._judge([texts[index] for index in indices], list(map(tags.get, indices)), tally)
            for index, language in zip(indices, found, strict=True):
                languages[index] = language
        return languages

    def _judge(self, texts: Sequence[str], tags: Sequence[str | None], tally: Tally) -> list[str]:
        scripts = tally.letters.argmax(1)
        languages = self._likeliest(texts, tags, tally.likelihoods + self._priors[scripts])

        mean_likelihoods = tally.likelihoods.max(1) / (STEPS_A_NAT * np.maximum(tally.word_counts, 1))
        facts = zip(scripts.tolist(), tally.word_counts.tolist(), mean_likelihoods.tolist(), strict=True)
        for row, (script, word_count, mean_likelihood) in enumerate(facts):
            expected = tags[row] or self._home
            if script == OTHER_SCRIPT:
                guess = self._letters.guess_without_latin(texts[row], expected)
                languages[row] = guess.language if guess.is_clear or expected in self._columns else expected
            elif expected not in self._columns or (script == LATIN and expected in _IN_ARABIC_LETTERS):
                # The table cannot speak for the expected language, so it must speak very well for another.
                if script == ARABIC:
                    is_clear = expected not in _IN_ARABIC_LETTERS
                elif expected in _SELDOM_ROMANISED:
                    is_clear = word_count >= _LEAST_LATIN_WORDS and not tally.letters[row, OTHER_SCRIPT]
                else:
                    is_clear = word_count >= _LEAST_WORDS and mean_likelihood > _FLUENT_LIKELIHOOD
                if not is_clear or languages[row] in _KIN.get(expected, ()):
                    languages[row] = expected
            elif mean_likelihood < _STRANGE_LIKELIHOOD and word_count >= _LEAST_WORDS and script == LATIN:
                languages[row] = self._of_strange_words(texts[row], expected) or languages[row]
        return languages

    def _of_strange_words(self, text: str, expected: str) -> str | None:
        """The language of a text that the table hardly knows, if its letters clearly tell."""
        if expected not in self._readable:
            return None
        guess = self._letters.guess(text)
        table_knows_better = guess.language in self._columns and guess.language in self._readable
        return guess.language if guess.is_clear and not table_knows_better else None

    def _likeliest(self, texts: Sequence[str], tags: Sequence[str | None], scores: Ints) -> list[str]:
        """Among the table's languages. `scores` has each text's log-odds for each, but for its tag."""
        for row, tag in enumerate(tags):
            if tag in self._columns:
                already_given = _HOME_PRIOR if tag == self._home else 0
                scores[row, self._columns[tag]] += STEPS_A_NAT * (_TAG_PRIOR - already_given)
        best = scores.argmax(1)
        if self._home in self._columns:
            home = self._columns[self._home]
            lead = scores.max(1) - scores[:, home]
            for row in ((lead > 0) & (lead < STEPS_A_NAT * _NAME_LIKELIHOOD)).nonzero()[0].tolist():
                if not tags[row] and _NAME.search(texts[row]):
                    best[row] = home
        return [self._frequencies.languages[column] for column in best.tolist()]


def _priors(languages: Sequence[str], home: str, readable: Collection[str]) -> Ints:
    """[script, language]. A language is ruled out by a script that it is not written in."""
    priors = np.full((SCRIPTS, len(languages)), _RULED_OUT, np.int32)
    for column, language in enumerate(languages):
        script = ARABIC if language in _IN_ARABIC_LETTERS else LATIN
        prior = _HOME_PRIOR if language == home else _READABLE_PRIOR if language in readable else 0
        priors[script, column] = STEPS_A_NAT * prior
    return priors
