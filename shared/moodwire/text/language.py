"""Telling each post's language from its words and its tag.

Every post has an expected language: its tag's, or else the home language, which is the first model's. Only clear
evidence in the text changes that. Word frequencies judge most posts. CLD3, which takes twenty times as long and
knows a hundred languages, is asked about the scripts and words that they do not know.
"""

import re
from collections.abc import Collection, Sequence

import numpy as np
from gcld3 import NNetLanguageIdentifier

from moodwire.arrays import Ints
from moodwire.posts.post import Post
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

# CLD3 is sure of itself on any scrap, so its answer is clear only for this many letters too.
_CLEAR_PROBABILITY = 0.99
_CLEAR_LETTERS = 12
_CLD3_BYTES = 700
_MOST_CHARACTERS = 2000  # that are searched for a name, or prepared for CLD3

_IN_ARABIC_LETTERS = ("ar", "fa", "ur", "ps", "sd", "ug", "ku", "ckb")
# Languages outside the table, each with those in it that it passes for. Only a tag tells them apart.
_KIN = {"gl": ("es", "pt"), "ast": ("es",), "oc": ("ca", "fr"), "lb": ("de",), "af": ("nl",), "ms": ("id",)}
_RULED_OUT = -(2**30)
_NAME = re.compile(r"\b[A-ZÀ-Þ][a-zß-ÿ]+ (?:[a-z]{2,3} )?[A-ZÀ-Þ][a-zß-ÿ]")
_NOT_PROSE = re.compile(r"https?://\S+|[@#$]\w+", re.ASCII)
_LATIN_LETTERS = re.compile("[A-Za-z\u00c0-\u024f]+")


class LanguageDetector:
    def __init__(self, home: str, readable: Collection[str]) -> None:
        """`readable` has the languages that some model reads."""
        self._home = home
        self._readable = readable
        self._frequencies = WordFrequencies.read()
        self._columns = {language: column for column, language in enumerate(self._frequencies.languages)}
        self._priors = _priors(self._frequencies.languages, home, readable)
        self._cld3 = NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=_CLD3_BYTES)

    def languages(self, posts: Sequence[Post], words: Words) -> list[str | None]:
        """For each post, or None where it has nothing to read. `words` are by the home language's lexicon."""
        languages: list[str | None] = [self._home] * len(posts)
        evidence = words.evidence_counts()
        _, _, common, rare = evidence.T
        # Nine in ten English posts are plainly English by their words, and cost nothing more.
        is_doubtful = 2 * common <= 3 * rare if self._home in self._columns else common < rare
        tags = {index: tag for index, post in enumerate(posts) if post.lang and (tag := tagged_language(post.lang))}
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
            found = self._judge([posts[index].text for index in indices], list(map(tags.get, indices)), tally)
            for index, language in zip(indices, found, strict=True):
                languages[index] = language
        return languages

    def _judge(self, texts: Sequence[str], tags: Sequence[str | None], tally: Tally) -> list[str]:
        scripts = tally.letters.argmax(1)
        languages = self._likeliest(texts, tags, tally.likelihoods + self._priors[scripts])

        mean_likelihoods = tally.likelihoods.max(1) / (STEPS_A_NAT * np.maximum(tally.word_counts, 1))
        is_long_enough = tally.word_counts >= _LEAST_WORDS
        is_strange = is_long_enough & (mean_likelihoods < _STRANGE_LIKELIHOOD)
        is_fluent = is_long_enough & (mean_likelihoods > _FLUENT_LIKELIHOOD)
        for row, (script, strange) in enumerate(zip(scripts.tolist(), is_strange.tolist(), strict=True)):
            expected = tags[row] or self._home
            is_in_table = expected in self._columns
            if script == OTHER_SCRIPT:
                guess, is_clear = self._ask_cld3(_LATIN_LETTERS.sub(" ", texts[row][:_MOST_CHARACTERS]))
                languages[row] = guess if is_clear or is_in_table else expected
            elif not is_in_table:
                # The table cannot speak for this language, so it must speak very well for another.
                has_other_script = script == ARABIC and expected not in _IN_ARABIC_LETTERS
                if languages[row] in _KIN.get(expected, ()) or not (is_fluent[row] or has_other_script):
                    languages[row] = expected
            elif strange and script == LATIN and expected in self._readable:
                guess, is_clear = self._ask_cld3(texts[row])
                if is_clear and guess not in self._readable:
                    languages[row] = guess
        return languages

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
                if not tags[row] and _NAME.search(texts[row][:_MOST_CHARACTERS]):
                    best[row] = home
        return [self._frequencies.languages[column] for column in best.tolist()]

    def _ask_cld3(self, text: str) -> tuple[str, bool]:
        """Its guess, and whether that is clear."""
        prose = _NOT_PROSE.sub(" ", text[:_MOST_CHARACTERS]).encode(errors="replace")
        answer = self._cld3.FindLanguage(prose)
        is_clear = answer.probability >= _CLEAR_PROBABILITY and len(prose.replace(b" ", b"")) >= _CLEAR_LETTERS
        return tagged_language(answer.language) or "und", is_clear


def _priors(languages: Sequence[str], home: str, readable: Collection[str]) -> Ints:
    """[script, language]. A language is ruled out by a script that it is not written in."""
    priors = np.full((SCRIPTS, len(languages)), _RULED_OUT, np.int32)
    for column, language in enumerate(languages):
        script = ARABIC if language in _IN_ARABIC_LETTERS else LATIN
        prior = _HOME_PRIOR if language == home else _READABLE_PRIOR if language in readable else 0
        priors[script, column] = STEPS_A_NAT * prior
    return priors
