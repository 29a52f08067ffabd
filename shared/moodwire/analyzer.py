"""The library's front door: the featurizer and the scorer, one after the other."""

import gc
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from moodwire.features.featurizer import Featurizer
from moodwire.features.watch import Watchlist, WatchTerm
from moodwire.kernels import compiling
from moodwire.posts.batches import LARGE_BATCH, batched, promptly_batched
from moodwire.posts.fields import checked_name
from moodwire.posts.layout import Cells
from moodwire.posts.post import Deletion, Event, Post, Refusal
from moodwire.posts.records import RecordReader
from moodwire.sentiment.explain import explain as deciding_words
from moodwire.sentiment.model import Model
from moodwire.sentiment.scorer import Result, Scorer, refusal_result

read_record = RecordReader()
_MOST_THREADS = 3  # more would only queue for the GIL


class Analyzer:
    """Scores posts.

    >>> import moodwire
    >>> [result["label"] for result in moodwire.load().score(["I love it", "what a mess", None])]
    ['positive', 'negative', None]
    """

    def __init__(self, model: Model, watch: Iterable[WatchTerm | str] = ()) -> None:
        self.model = model
        self.featurizer = Featurizer(model.lexicon)
        self.scorer = Scorer(model)
        self.watch(watch)

    def watch(self, terms: Iterable[WatchTerm | str]) -> None:
        """Replaces the watch terms."""
        terms = [terms] if isinstance(terms, str) else terms
        parsed = [WatchTerm.parse(term) if isinstance(term, str) else term for term in terms]
        self.featurizer.watchlist = Watchlist(parsed, self.model.lexicon)

    def warm_up(self) -> None:
        """For a process that is sure to score many posts."""
        with compiling():
            self.score(["ready"])

    def score(self, posts: Iterable[Any], *, topic: str | None = None, explain: bool = False) -> list[Result]:
        """A result for each string, mapping or `Post`; `topic` serves those that name none."""
        batches = batched(as_events(posts, topic), LARGE_BATCH)
        with _collector_paused() if isinstance(posts, Sized) else nullcontext():  # a generator is the caller's code
            return [result for batch in batches for result in self.score_events(batch, explain=explain)]

    def stream(self, posts: Iterable[Any], *, topic: str | None = None, explain: bool = False) -> Iterator[Result]:
        """As `score`, but lazily, a batch at a time."""
        for batch in batched(as_events(posts, topic)):
            yield from self.score_events(batch, explain=explain)

    def score_batches(
        self, batches: Iterable[Sequence[Event | Refusal]], *, explain: bool = False
    ) -> Iterator[list[Result]]:
        """In order, on more than one core: the network, which is most of the work, runs outside the GIL."""
        threads = min(os.cpu_count() or 1, _MOST_THREADS)
        with ThreadPoolExecutor(threads) as pool:
            started = (pool.submit(self.score_events, batch, explain=explain) for batch in batches)
            for futures in promptly_batched(started, threads):
                yield from (future.result() for future in futures)

    def score_events(self, events: Sequence[Event | Refusal], *, explain: bool = False) -> list[Result]:
        posts = [event for event in events if isinstance(event, Post)]
        results = self.scorer(posts, self.featurizer(posts))
        if explain:
            for post, result in zip(posts, results, strict=True):
                words = deciding_words(post, result, self.featurizer, self.scorer) if result["label"] else []
                result["explanation"] = words
        if len(posts) == len(events):
            return results
        scored = iter(results)
        return [next(scored) if isinstance(event, Post) else _unscored(event) for event in events]


def load(model: str | Path | None = None, *, watch: Iterable[WatchTerm | str] = ()) -> Analyzer:
    """An analyzer with the shipped model, or with the one in a folder."""
    analyzer = Analyzer(Model.load(model), watch)
    analyzer.warm_up()
    return analyzer


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Results hold no cycles, yet making many would have the collector search the whole heap again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def as_events(posts: Iterable[Any], topic: str | None = None) -> Iterator[Event | Refusal]:
    topic = checked_name(topic, "topic")
    if isinstance(posts, str | Mapping | Post):  # iterating one of these would score its letters or keys
        posts = [posts]
    elif hasattr(posts, "columns") and hasattr(posts, "to_dict"):
        posts = posts.to_dict("records")
    for item in posts:
        for event in _events_of(item):
            if topic and isinstance(event, Post) and not event.topic:
                event = replace(event, topic=topic)
            yield event


def _events_of(item: Any) -> Sequence[Event | Refusal]:
    if isinstance(item, str):
        return read_record(item)
    if isinstance(item, Post | Deletion | Refusal):
        return [item]
    if not isinstance(item, Mapping):
        return read_record("" if _is_missing(item) else item)
    return read_record(Cells({str(key): None if _is_missing(value) else value for key, value in item.items()}))


def _is_missing(value: object) -> bool:
    is_nan = isinstance(value, float) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def _unscored(event: Deletion | Refusal) -> Result:
    return refusal_result(event) if isinstance(event, Refusal) else {"id": event.id, "deleted": True}
