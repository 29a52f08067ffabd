"""The featurizer stage: posts in, features out."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from moodwire.models.features import Features, Readings
from moodwire.models.router import Route, Router
from moodwire.posts.post import Post
from moodwire.text.lexicon import Lexicon
from moodwire.text.targets import mark_targets
from moodwire.text.words import Words
from moodwire.watch.terms import target_key
from moodwire.watch.watchlist import Mentions, Watchlist


class TopicAssigner(Protocol):
    def assign(self, lexicon: Lexicon, words: Words) -> list[int | None]:
        """The id of each text's topic."""


class Featurizer:
    """Another thread may replace `watchlist` or `topics` at any time."""

    def __init__(self, router: Router, watchlist: Watchlist | None = None, topics: TopicAssigner | None = None) -> None:
        self._router = router
        self.watchlist = watchlist or Watchlist()
        self.topics = topics

    def __call__(self, posts: Sequence[Post]) -> Features:
        watchlist = self.watchlist
        routing = self._router.route(posts)
        features = Features(
            languages=routing.languages,
            skipped=routing.skipped,
            targets=[post.topic for post in posts],
            topic_ids=[None] * len(posts),
            mentions=[],
            excluded=[],
            readings={},
            router_fingerprint=self._router.fingerprint,
            watch_fingerprint=watchlist.fingerprint,
        )
        for route in routing.routes:
            texts = [posts[post].text for post in route.posts]
            languages = [routing.languages[post] for post in route.posts] if watchlist.terms else None
            mentions = watchlist.mentions(texts, route.words, languages)
            _note_watch_terms(features, route, texts, mentions, watchlist)
            self._note_topics(features, route)
            features.readings[route.model.card.fingerprint] = _readings(features, route, texts, mentions)
        return features

    def would_make(self, features: Features) -> bool:
        """Whether these were made with the same models and watch terms."""
        same_models = features.router_fingerprint == self._router.fingerprint
        return same_models and features.watch_fingerprint == self.watchlist.fingerprint

    def _note_topics(self, features: Features, route: Route) -> None:
        topics = self.topics
        if topics is None:
            return
        for post, topic_id in zip(route.posts, topics.assign(route.model.lexicon, route.words), strict=True):
            if topic_id and not features.skipped[post]:
                features.topic_ids[post] = topic_id


def _note_watch_terms(
    features: Features, route: Route, texts: Sequence[str], mentions: dict[int, Mentions], watchlist: Watchlist
) -> None:
    """A post's own verdict is towards the caller's topic, else its first watch term, else the whole post."""
    for index, post in enumerate(route.posts if watchlist.terms else ()):
        asked = features.targets[post]
        may_be_excluded = asked and watchlist.has_exclusions(asked)
        if asked and may_be_excluded and watchlist.excludes(asked, texts[index], route.words.units(index)):
            features.excluded.append(post)
    for index, terms in mentions.items():
        post = route.posts[index]
        features.targets[post] = features.targets[post] or next(iter(terms))
        features.mentions.append((post, list(terms)))


def _readings(features: Features, route: Route, texts: Sequence[str], mentions: dict[int, Mentions]) -> Readings:
    read: list[int] = []  # for each reading, its text
    sought: dict[int, str] = {}  # by reading
    found: dict[int, list[int]] = {}
    for index, post in enumerate(route.posts):
        if features.skipped[post]:
            continue
        own_reading = len(read)
        read.append(index)
        target = features.targets[post]
        if not target:
            continue
        for term, units in mentions.get(index, {}).items():
            if target_key(term) == target_key(target):
                found[own_reading] = units
            else:
                found[len(read)] = units
                read.append(index)
        if own_reading not in found:
            sought[own_reading] = target

    indices = np.array(read, np.int64)
    words = route.words
    if read != list(range(len(texts))):
        words = words.take(indices)
        texts = [texts[index] for index in read]
    in_target = mark_targets(route.model.lexicon, texts, words, sought, found)
    return Readings(np.array(route.posts, np.int64)[indices], route.model.encode(words, in_target))
