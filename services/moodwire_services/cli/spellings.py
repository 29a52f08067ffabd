"""Telling the user of `score` which common handles and hashtags their watch terms miss."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from moodwire.posts.post import Event, Post, Refusal
from moodwire.watch.suggestions import count_tags, missed_spellings
from moodwire.watch.terms import WatchTerm

_POSTS_LOOKED_AT = 20_000
_CHARACTERS_LOOKED_AT = 500


class SpellingAdvice:
    """Looks at a file's first posts, and then at their results."""

    def __init__(self, terms: Sequence[WatchTerm]) -> None:
        self._terms = terms
        self._texts: list[str] = []
        self._matched: dict[str, list[str]] = defaultdict(list)
        self._results_seen = 0

    def noting(self, events: Iterable[Event | Refusal]) -> Iterator[Event | Refusal]:
        for event in events:
            if len(self._texts) < _POSTS_LOOKED_AT:
                self._texts.append(event.text[:_CHARACTERS_LOOKED_AT] if isinstance(event, Post) else "")
            yield event

    def add_results(self, results: Sequence[Mapping[str, Any]]) -> None:
        texts = self._texts[self._results_seen : self._results_seen + len(results)]
        for text, result in zip(texts, results, strict=False):
            for target in result.get("targets", ()):
                self._matched[target["topic"]].append(text)
        self._results_seen += len(results)

    def lines(self) -> Iterator[str]:
        tags = count_tags(self._texts)
        for term in self._terms:
            matched = self._matched[term.name]
            if missed := missed_spellings(term, tags, matched):
                counts = ", ".join(f"{one.spelling} in {one.posts:,}" for one in missed)
                spellings = [*term.spellings, *(one.spelling for one in missed), *(f"-{word}" for word in term.exclude)]
                yield (
                    f"{term.name} matches {len(matched):,} of the first {len(self._texts):,} posts, "
                    f"and misses {counts}; to count those, give --watch '{term.name}={','.join(spellings)}'"
                )
