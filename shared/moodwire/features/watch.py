"""The brands and subjects that a user follows, and finding them in posts."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from moodwire.errors import InvalidInput
from moodwire.features.lexicon import Lexicon
from moodwire.features.mentions import Name
from moodwire.features.tokens import UNIT, Tokens
from moodwire.posts.fields import checked_text
from moodwire.text.cleaning import Unit
from moodwire.text.word_table import word_hash

MAX_WATCH_TERMS = 100
MAX_SPELLINGS = 50
MAX_SPELLING_CHARACTERS = 80


@dataclass(frozen=True)
class WatchTerm:
    """A name also counts as a spelling. A post with any of `exclude` is no match."""

    name: str
    spellings: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if max(len(self.spellings), len(self.exclude)) > MAX_SPELLINGS:
            raise InvalidInput(f"a watch term takes at most {MAX_SPELLINGS} spellings and as many exclusions")
        for phrase in (self.name, *self.spellings, *self.exclude):
            if checked_text(phrase, "a watch term's spelling", MAX_SPELLING_CHARACTERS) != phrase:
                raise InvalidInput("a watch term's spelling cannot hold a NUL")

    @classmethod
    def parse(cls, written: str) -> "WatchTerm":
        """From the command line's form: `bitcoin=#btc,$BTC,-bitcoin cash`."""
        name, _, rest = written.partition("=")
        phrases = [phrase.strip() for phrase in rest.split(",") if phrase.strip()]
        spellings = tuple(phrase for phrase in phrases if phrase[0] != "-")
        return cls(name.strip(), spellings, tuple(phrase[1:] for phrase in phrases if phrase[0] == "-"))


class Watchlist:
    def __init__(self, terms: Iterable[WatchTerm], lexicon: Lexicon) -> None:
        self.terms = tuple(terms)
        self._lexicon = lexicon
        self._excluded = {term.name: [self._name(phrase) for phrase in term.exclude] for term in self.terms}
        self._by_first_key: dict[str, list[tuple[str, Name]]] = defaultdict(list)
        for term in self.terms:
            for name in map(self._name, (term.name, *term.spellings)):
                for key in {name.keys[0], name.joined}:
                    self._by_first_key[key].append((term.name, name))
        self._first_hashes = np.array([word_hash(key) for key in self._by_first_key], np.uint32)

    def mentions(self, texts: Sequence[str], tokens: Tokens) -> dict[int, dict[str, list[int]]]:
        """For each text that has any: the terms in order of mention, each with its units."""
        if not self.terms:
            return {}
        candidates = np.unique(tokens.owners[np.isin(tokens.table[:, UNIT], self._first_hashes)])
        units = self._lexicon.cleaner.units([texts[index] for index in candidates]) if len(candidates) else []
        return {
            index: terms for index, own in zip(candidates.tolist(), units, strict=True) if (terms := self._find(own))
        }

    def _find(self, units: Sequence[Unit]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for key in dict.fromkeys([unit.key for unit in units if unit.key in self._by_first_key]):
            for term, name in self._by_first_key[key]:
                if (where := name.exact(units)) and not any(n.exact(units) for n in self._excluded[term]):
                    found.setdefault(term, []).extend(where)
        return found

    def _name(self, phrase: str) -> Name:
        name = Name.parse(phrase, self._lexicon)
        if not name.joined:
            raise InvalidInput(f"the spelling {phrase!r} has no word to look for")
        return name
