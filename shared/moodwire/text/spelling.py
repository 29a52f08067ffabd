"""Guessing the words behind stretched letters and run-together hashtags, by word frequency."""

import math
import re
from collections.abc import Mapping
from itertools import islice, product

_STRETCH = re.compile(r"([^\W\d])\1{2,}")
_CAMEL_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_MOST_RESPELLINGS = 16
_LONGEST_WORD = 15
_LONGEST_NAME = 7
_LONGEST_TAG = 60
_LEAST_MEAN_LENGTH = 2.6
_COMMON_SHORT_WORD_COST = 8.5


class Speller:
    def __init__(self, counts: Mapping[str, int]) -> None:
        self._counts = counts
        total = sum(counts.values())
        costs = ((word, math.log(total / count)) for word, count in counts.items())
        # Nearly any two letters are some rare word; they must not glue a name into nonsense.
        self._costs = {word: cost for word, cost in costs if len(word) > 2 or cost < _COMMON_SHORT_WORD_COST}

    def unstretch(self, word: str) -> str:
        """`gooood` is `good` and `sooo` is `so`: each long run becomes two letters or one."""
        parts = _STRETCH.split(word)
        if len(parts) == 1:
            return word
        if parts[0] == parts[2] == "" and len(parts) == 3:
            return parts[1] * 3  # "aaa" and "zzz" are words of their own
        choices = [(part * 2, part) if index % 2 else (part,) for index, part in enumerate(parts)]
        spellings = map("".join, islice(product(*choices), _MOST_RESPELLINGS))
        return max(spellings, key=lambda spelling: self._counts.get(spelling, 0))

    def split_tag(self, tag: str) -> list[str]:
        """The lower-case words of a hashtag."""
        if (whole := tag.lower()) in self._counts:
            return [whole]
        words = []
        for part in _CAMEL_PART.findall(tag):
            letters = self.unstretch(part.lower())
            is_name = part.istitle() and len(letters) <= _LONGEST_NAME
            words += [letters] if is_name else self._split_run(letters)
        return words

    def _split_run(self, letters: str) -> list[str]:
        if letters in self._counts or not 4 < len(letters) <= _LONGEST_TAG:
            return [letters]
        cheapest: dict[int, tuple[float, list[str]]] = {0: (0.0, [])}
        for start in range(len(letters)):
            if start not in cheapest:
                continue
            cost_so_far, words = cheapest[start]
            for end in range(start + 1, min(start + _LONGEST_WORD, len(letters)) + 1):
                cost = self._costs.get(letters[start:end])
                if cost is not None and (end not in cheapest or cost_so_far + cost < cheapest[end][0]):
                    cheapest[end] = (cost_so_far + cost, [*words, letters[start:end]])
        _, words = cheapest.get(len(letters), (0.0, [letters]))
        return words if len(letters) / len(words) >= _LEAST_MEAN_LENGTH else [letters]
