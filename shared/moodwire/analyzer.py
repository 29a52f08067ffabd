"""The library's front door: the featurizer and the scorer, one after the other."""

import gc
import os
from collections.abc import Iterable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from moodwire.errors import InvalidInput
from moodwire.kernels import compiling
from moodwire.models.effort import Effort
from moodwire.models.explain import Explainer
from moodwire.models.featurizer import Featurizer
from moodwire.models.router import Router
from moodwire.models.scorer import Scorer
from moodwire.posts.batches import LARGE_BATCH, batched, promptly_batched
from moodwire.posts.post import AuthorDeletion, Event, Post, Refusal
from moodwire.posts.python_values import as_events
from moodwire.posts.result import DecidingWord, Outcome, Result, refused
from moodwire.text.repair import span_as_sent
from moodwire.watch.terms import WatchTerm
from moodwire.watch.watchlist import Watchlist

_MOST_THREADS = 3  # more would only queue for the GIL


class Analyzer:
    """Scores posts.

    >>> import moodwire
    >>> [result["label"] for result in moodwire.load().score(["I love it", "what a mess", None])]
    ['positive', 'negative', None]
    """

    def __init__(self, router: Router, watch: Iterable[WatchTerm | str] = ()) -> None:
        self.router = router
        self.featurizer = Featurizer(router)
        self.scorer = Scorer(router)
        self.watch(watch)

    def watch(self, terms: Iterable[WatchTerm | str]) -> None:
        """Replaces the watch terms."""
        terms = [terms] if isinstance(terms, str) else terms
        parsed = [WatchTerm.parse(term) if isinstance(term, str) else term for term in terms]
        self.featurizer.watchlist = Watchlist(parsed)

    def warm_up(self) -> None:
        """For a process that is sure to score many posts."""
        with compiling():
            self.score(["ready"])

    def score(self, posts: Iterable[Any], *, topic: str | None = None, explain: bool = False) -> list[Outcome]:
        """A result for each string, mapping or `Post`; `topic` serves those that name none."""
        outcomes: list[Outcome] = []
        with _without_garbage_collection() if isinstance(posts, Sized) else nullcontext():
            for batch in batched(as_events(posts, topic), LARGE_BATCH):
                outcomes += self.score_events(batch, explain=explain)
        return outcomes

    def stream(self, posts: Iterable[Any], *, topic: str | None = None, explain: bool = False) -> Iterator[Outcome]:
        """As `score`, but lazily, a batch at a time."""
        for batch in batched(as_events(posts, topic)):
            yield from self.score_events(batch, explain=explain)

    def score_batches(
        self, batches: Iterable[Sequence[Event | Refusal]], *, explain: bool = False
    ) -> Iterator[Sequence[Outcome]]:
        """In order, on more than one core: the network, which is most of the work, runs outside the GIL."""
        threads = min(os.cpu_count() or 1, _MOST_THREADS)
        with ThreadPoolExecutor(threads) as pool:
            started = (pool.submit(self.score_events, batch, explain=explain) for batch in batches)
            for futures in promptly_batched(started, threads):
                yield from (future.result() for future in futures)

    def score_events(self, events: Sequence[Event | Refusal], *, explain: bool = False) -> Sequence[Outcome]:
        """One batch, with an outcome in the place of each event."""
        posts = [event for event in events if isinstance(event, Post)]
        results = self.score_posts(posts, explain=explain)
        if len(posts) == len(events):
            return results
        scored = iter(results)
        return [next(scored) if isinstance(event, Post) else _unscored(event) for event in events]

    def score_posts(self, posts: Sequence[Post], *, explain: bool = False) -> list[Result]:
        results = self.scorer(posts, self.featurizer(posts))
        if explain:
            for post, result in zip(posts, results, strict=True):
                result["explanation"] = self._deciding_words(post, result)
        return results

    def _deciding_words(self, post: Post, result: Result) -> list[DecidingWord]:
        if result["label"] is None:
            return []
        model = self.router.model(self.router.card_for(result["lang"]).fingerprint)
        watchlist = self.featurizer.watchlist
        words = Explainer(model, self.scorer, watchlist, post.text, result["topic"], result["label"]).deciding_words()
        if post.as_sent:  # the caller holds the text as it was before its repair
            for word in words:
                word["start"], word["end"] = span_as_sent(post.as_sent, post.text, word["start"], word["end"])
                word["text"] = post.as_sent[word["start"] : word["end"]]
        return words


def load(
    model: str | Path | Sequence[str | Path] | None = None,
    *,
    watch: Iterable[WatchTerm | str] = (),
    effort: str = Effort.NORMAL,
) -> Analyzer:
    """An analyzer with the shipped models, or with those in one or more folders."""
    if effort not in list(Effort):
        raise InvalidInput(f"effort must be low, normal or high, not {effort!r}")
    folders = [model] if isinstance(model, str | os.PathLike) else model or ()
    analyzer = Analyzer(Router.open(folders, Effort(effort)), watch)
    analyzer.warm_up()
    return analyzer


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """Results hold no cycles, yet making many has the collector search the whole heap, for a tenth of the time."""
    if not gc.isenabled():
        yield
        return
    gc.disable()  # only a thread that will turn it on again ever turns it off
    try:
        yield
    finally:
        gc.enable()


def _unscored(event: Event | Refusal) -> Outcome:
    if isinstance(event, Refusal):
        return refused(event)
    if isinstance(event, AuthorDeletion):
        return {"id": None, "deleted": True, "author": event.author}
    return {"id": event.id, "deleted": True}
