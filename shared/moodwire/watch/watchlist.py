"""Finding watch terms in posts."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import orjson

from moodwire.errors import InvalidInput
from moodwire.text.cleaning import Kind, Unit
from moodwire.text.names import Name, parse_name
from moodwire.text.word_table import word_hash
from moodwire.text.words import UNIT, Words
from moodwire.watch.terms import WatchTerm, target_key

Mentions = dict[str, list[int]]  # a text's terms by name, in order of mention, each with the units that spell it

_SHORTEST_WITH_A_GENITIVE = 4  # Eis is not Ei's


class Watchlist:
    def __init__(self, terms: Iterable[WatchTerm] = ()) -> None:
        """Refuses a spelling that could never match."""
        self.terms = tuple(sorted(terms, key=lambda term: term.key))
        self.fingerprint = hashlib.sha256(orjson.dumps(self.terms)).hexdigest()[:16]
        self._exclusions = {term.key: list(map(_checked_name, term.exclude)) for term in self.terms if term.exclude}
        self._by_first_key: dict[str, list[tuple[WatchTerm, Name]]] = defaultdict(list)
        for term in self.terms:
            for name in map(_checked_name, (term.name, *term.spellings)):
                for key in name.first_keys:
                    self._by_first_key[key].append((term, name))
        # German's genitive has no apostrophe: "Apples Preise".
        last_keys = {name.keys[-1] for named in self._by_first_key.values() for _, name in named}
        declinable = [key for key in last_keys if len(key) >= _SHORTEST_WITH_A_GENITIVE and f"{key}s" not in last_keys]
        self._genitives = {f"{key}s": key for key in declinable}
        self._first_hashes = np.array([word_hash(key) for key in (*self._by_first_key, *self._genitives)], np.uint32)

    def mentions(
        self, texts: Sequence[str], words: Words, languages: Sequence[str | None] | None = None
    ) -> dict[int, Mentions]:
        """For each text that has any. Without their `languages`, no text is taken to be German."""
        if not self.terms:
            return {}
        may_start_a_name = np.isin(words.table[:, UNIT], self._first_hashes)
        mentions = {}
        for index in np.unique(words.owners[may_start_a_name]).tolist():
            units = words.units(index)
            if languages and languages[index] == "de":
                units = list(map(self._without_genitive, units))
            if found := self._find(texts[index], units):
                mentions[index] = found
        return mentions

    def has_exclusions(self, target: str) -> bool:
        return target_key(target) in self._exclusions

    def excludes(self, target: str, text: str, units: Sequence[Unit]) -> bool:
        """Whether the target is a watch term, and the text has one of its exclusions."""
        return any(name.exact(text, units) for name in self._exclusions.get(target_key(target), ()))

    def _without_genitive(self, unit: Unit) -> Unit:
        is_genitive = unit.key in self._genitives and unit.kind is Kind.WORD
        return unit._replace(key=self._genitives[unit.key]) if is_genitive else unit

    def _find(self, text: str, units: Sequence[Unit]) -> Mentions:
        found: Mentions = {}
        first_keys = dict.fromkeys([unit.key for unit in units if unit.key in self._by_first_key])
        for key in first_keys:
            for term, name in self._by_first_key[key]:
                spelt_by = name.exact(text, units)
                if spelt_by and not self.excludes(term.name, text, units):
                    found.setdefault(term.name, []).extend(spelt_by)
        if len(found) > 1:
            return dict(sorted(found.items(), key=lambda mention: min(mention[1])))
        return found


def _checked_name(phrase: str) -> Name:
    name = parse_name(phrase)
    if not name.joined:
        raise InvalidInput(f"the spelling {phrase!r} has no word to look for")
    return name
