"""Finding where a post names something."""

from collections.abc import Sequence
from dataclasses import dataclass

from moodwire.features.lexicon import Lexicon
from moodwire.text.cleaning import Kind, Unit
from moodwire.text.word_table import word_hash

_TAGS = (Kind.HASHTAG, Kind.HANDLE, Kind.CASHTAG)
_JOINERS = frozenset("-&./")
_SHORTEST_INSIDE_A_TAG = 4


@dataclass(frozen=True)
class Name:
    keys: tuple[str, ...]
    joined: str
    tag: Kind | None  # set when the name is written as one hashtag, handle or cashtag
    hashes: tuple[int, int]  # as a unit and as a term, if the name is one word; else zeros

    @classmethod
    def parse(cls, written: str, lexicon: Lexicon) -> "Name":
        units = [unit for unit in lexicon.units(written) if unit.key not in _JOINERS]
        keys = tuple(unit.key for unit in units)
        joined = "".join(unit.key for unit in units if unit.kind is not Kind.PUNCTUATION)
        if len(units) != 1:
            return cls(keys, joined, None, (0, 0))
        hashes = word_hash(joined), word_hash(lexicon.vocabulary.lemmas.get(joined, joined))
        return cls(keys, joined, units[0].kind if units[0].kind in _TAGS else None, hashes)

    def exact(self, units: Sequence[Unit]) -> list[int]:
        """The units that spell the name: word for word, or joined as in a handle or hashtag."""
        found: list[int] = []
        for start, unit in enumerate(units):
            if unit.key == self.joined and self.tag in (None, unit.kind):
                found.append(start)
            elif len(self.keys) > 1 and unit.key == self.keys[0]:
                found += self._phrase_at(units, start)
        return found

    def loose(self, units: Sequence[Unit]) -> list[int]:
        """Where a post that is known to be about the name mentions it, however it spells it."""
        if not self.joined:
            return []
        found = self.exact(units) or self._respaced(units)
        if found or len(self.joined) < _SHORTEST_INSIDE_A_TAG:
            return found
        return [index for index, unit in enumerate(units) if unit.kind in _TAGS and self.joined in unit.key]

    def _phrase_at(self, units: Sequence[Unit], start: int) -> range:
        end = start
        for key in self.keys:
            if end < len(units) and units[end].key in _JOINERS:
                end += 1
            if end == len(units) or units[end].key != key:
                return range(0)
            end += 1
        return range(start, end)

    def _respaced(self, units: Sequence[Unit]) -> list[int]:
        found: list[int] = []
        for start in range(len(units)):
            spelled, end = "", start
            while end < len(units) and self.joined.startswith(spelled + units[end].key):
                spelled, end = spelled + units[end].key, end + 1
            if spelled == self.joined:
                found += range(start, end)
        return found
