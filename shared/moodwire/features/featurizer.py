"""The featurizer stage: posts in, features out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from moodwire.arrays import Bools, Floats, Ints, offsets_of, unit_rows
from moodwire.features.flags import topic_flags
from moodwire.features.lexicon import Lexicon
from moodwire.features.mentions import Name
from moodwire.features.tokens import UNREADABLE, VECTOR, Tokens
from moodwire.features.watch import Watchlist
from moodwire.posts.post import Post
from moodwire.sparse import Rows
from moodwire.text.cache import WordCache
from moodwire.text.language import declared_language, is_foreign


class TopicAssigner(Protocol):
    def assign(self, tokens: Tokens) -> tuple[list[int | None], list[str | None]]:
        """For each text: its topic's id, and the term of that topic to score it towards."""


@dataclass
class Features:
    """A reading is one pass of the network: over a post as a whole, or towards one topic."""

    tokens: Tokens
    vectors: Floats  # TF-IDF-weighted Word2vec, a row a post
    skipped: list[str | None]
    topics: list[str | None]
    topic_ids: list[int | None]
    targets: list[tuple[int, str, int]]  # post, watch term, reading
    reading_posts: Ints  # the first readings are the posts' own, in order
    flags: Bools  # for the subwords of each reading in turn: whether they spell its topic

    @classmethod
    def joined(cls, parts: Sequence["Features"]) -> "Features":
        first_posts = offsets_of(np.array([len(part.tokens) for part in parts])).tolist()
        targets, further_posts = [], list[int]()
        for part, first in zip(parts, first_posts, strict=False):
            for post, term, reading in part.targets:
                is_own = reading < len(part.tokens)
                targets.append((first + post, term, first + post if is_own else first_posts[-1] + len(further_posts)))
                further_posts += [] if is_own else [first + post]
        own_flags = [part.flags[: len(part.tokens.table)] for part in parts]
        return cls(
            Tokens(np.concatenate([p.tokens.table for p in parts]), np.concatenate([p.tokens.lengths for p in parts])),
            np.concatenate([part.vectors for part in parts]),
            [reason for part in parts for reason in part.skipped],
            [topic for part in parts for topic in part.topics],
            [topic_id for part in parts for topic_id in part.topic_ids],
            targets,
            np.array([*range(first_posts[-1]), *further_posts], np.int64),
            np.concatenate([*own_flags, *(part.flags[len(part.tokens.table) :] for part in parts)]),
        )


class Featurizer:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.watchlist = Watchlist((), lexicon)
        self.assigner: TopicAssigner | None = None
        self._names = WordCache(lambda topic: Name.parse(topic, lexicon), 5_000)

    def __call__(self, posts: Sequence[Post]) -> Features:
        texts = [post.text for post in posts]
        tokens = self.lexicon.tokens(texts)
        skipped = self.skip_reasons(posts, tokens)
        topic_ids, topics = self._detected(tokens, skipped)

        marked: dict[int, list[int]] = {}  # the units of each reading's topic
        targets, reading_posts = [], list(range(len(posts)))
        for index, terms in self.watchlist.mentions(texts, tokens).items():
            own = posts[index].topic or next(iter(terms))
            topics[index] = own
            for term, units in terms.items():
                reading = index if term.casefold() == own.casefold() else len(reading_posts)
                if reading != index:
                    reading_posts.append(index)
                marked[reading] = units
                targets.append((index, term, reading))
        for index, post in enumerate(posts):
            if post.topic:
                topics[index] = post.topic
        sought = {index: self._names[topic] for index, topic in enumerate(topics) if topic and index not in marked}
        readings = np.array(reading_posts, np.int64)
        flags = topic_flags(self.lexicon, texts, tokens, readings, marked, sought)
        return Features(tokens, self.vectors(tokens), skipped, topics, topic_ids, targets, readings, flags)

    def vectors(self, tokens: Tokens) -> Floats:
        vocabulary = self.lexicon.vocabulary
        rows = tokens.table[:, VECTOR].astype(np.int32) - 1
        return unit_rows(Rows(vocabulary.idf[rows] * (rows >= 0), rows, tokens.offsets).times(vocabulary.vectors))

    def _detected(self, tokens: Tokens, skipped: list[str | None]) -> tuple[list[int | None], list[str | None]]:
        if self.assigner is None:
            return [None] * len(tokens), [None] * len(tokens)
        topic_ids, terms = self.assigner.assign(tokens)
        for index, reason in enumerate(skipped):
            if reason:
                topic_ids[index] = terms[index] = None
        return topic_ids, terms

    def skip_reasons(self, posts: Sequence[Post], tokens: Tokens) -> list[str | None]:
        language = self.lexicon.vocabulary.language
        evidence = tokens.evidence_counts()
        _, _, common, rare = evidence.T
        skipped: list[str | None] = [None] * len(posts)
        # Detection costs as much as the network, so it is asked only about unfamiliar words.
        for index in np.flatnonzero(rare > common).tolist():
            hardly_familiar = rare[index] >= 3 and rare[index] > 3 * common[index]
            if is_foreign(posts[index].text, language, guess=bool(hardly_familiar)):
                skipped[index] = "language"
        for index, post in enumerate(posts):
            if post.lang and (declared := declared_language(post.lang)):
                skipped[index] = None if declared == language else "language"
        for index in np.flatnonzero(evidence[:, UNREADABLE] == tokens.lengths).tolist():
            skipped[index] = "empty"
        return skipped
