"""Bringing stored results up to date with a changed watch term or a new model."""

import threading
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from moodwire.models.featurizer import Featurizer
from moodwire.models.router import Router
from moodwire.models.scorer import Scorer
from moodwire.posts.batches import batched
from moodwire.posts.result import Result
from moodwire.watch.terms import target_key
from moodwire_services.store.corrections import is_corrected
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import Database
from moodwire_services.store.finding import oldest_seq_after, stored_between
from moodwire_services.store.revising import revise
from moodwire_services.store.stored import StoredPost, target_verdicts
from moodwire_services.store.watch import TermsHaveChanged
from moodwire_services.stream.followers import WatchFollower
from moodwire_services.stream.pipeline import base_model_of

_POSTS_AT_ONCE = 1_000
_KEPT = (
    *("text", "created_at", "stated_created_at", "edited_at", "author", "author_id", "repost_of", "meta"),
    *("topic_id", "copy_of", "muted"),
)


class Rescorer:
    """Each post keeps its detected topic, its corrections, and its verdicts towards terms that were deleted."""

    def __init__(
        self, database: Database, router: Router, featurizer: Featurizer, scorer: Scorer, watch: WatchFollower
    ) -> None:
        self._database = database
        self._featurizer = featurizer
        self._scorer = scorer
        # A head that has learnt a correction repeats it, so it cannot say what to go back to if that is retracted.
        self._untaught_scorer = Scorer(router)
        self._base_model = base_model_of(router)
        self._watch = watch
        self.filling_in = threading.Lock()  # so that a request and the worker do not both fill in the same posts

    def rescore(self, stored: Sequence[StoredPost]) -> int:
        while True:
            try:
                return self._rescore(stored)
            except TermsHaveChanged:
                self._watch.refresh()

    def fill_in(self, keys: Collection[str], stored: Sequence[StoredPost]) -> list[StoredPost]:
        """Rescores those of these posts that have any of these terms, or had. Gives those that mention any now."""
        self._watch.refresh()
        matching = []
        for some in batched(stored, _POSTS_AT_ONCE):
            mentions = self._featurizer([post.as_post() for post in some]).mentions
            found = {index for index, terms in mentions if any(target_key(term) in keys for term in terms)}
            self.rescore([post for index, post in enumerate(some) if index in found or _had_any(post, keys)])
            matching += [some[index] for index in sorted(found)]
        return matching

    def rescore_all(self) -> Iterator[tuple[int, float]]:
        """Yields the posts done so far, and their share of all."""
        newest = self._database.counter(Counter.POSTS)
        done = last = 0
        while (first := oldest_seq_after(self._database, last)) is not None and first <= newest:
            last = first + _POSTS_AT_ONCE
            done += self.rescore(stored_between(self._database, first - 1, last))
            yield done, min(last / newest, 1)

    def _rescore(self, stored: Sequence[StoredPost]) -> int:
        revised = 0
        corrected = [post for post in stored if is_corrected(post.result)]
        others = [post for post in stored if not is_corrected(post.result)]
        for group, scorer in ((others, self._scorer), (corrected, self._untaught_scorer)):
            for some in batched(group, _POSTS_AT_ONCE, lambda post: len(post.result["text"])):
                revised += self._revise(some, scorer)
        return revised

    def _revise(self, stored: Sequence[StoredPost], scorer: Scorer) -> int:
        posts = [post.as_post() for post in stored]
        features = self._featurizer(posts)
        results = {post.seq: result for post, result in zip(stored, scorer(posts, features), strict=True)}
        watched = {term.key for term in self._watch.terms}

        def change(old: StoredPost) -> StoredPost:
            merged = _with_the_past(results[old.seq], old.result, watched)
            return replace(old, base_model=self._base_model).with_result(merged)

        return revise(self._database, results, change, self._watch.revision_of(features.watch_fingerprint))


def _had_any(post: StoredPost, keys: Collection[str]) -> bool:
    names_one = target_key(post.asked_topic or "") in keys
    return names_one or any(key in keys for key in target_verdicts(post.result))


def _with_the_past(new: Result, old: Any, watched: Collection[str]) -> Any:
    merged = {**new, **{name: old[name] for name in _KEPT if name in old}}
    of_deleted_terms = [verdict for verdict in old["targets"] if target_key(verdict["topic"]) not in watched]
    merged["targets"] = new["targets"] + of_deleted_terms
    if old.get("excluded") and target_key(old["topic"]) not in watched:
        merged["excluded"] = True
    return merged
