"""Choosing the model that reads each post, by its language."""

import hashlib
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from moodwire.models.card import Card
from moodwire.models.catalogue import load_model, read_cards
from moodwire.models.effort import Effort
from moodwire.models.interface import Model
from moodwire.posts.post import Post
from moodwire.posts.result import SkipReason
from moodwire.text.characters import fold
from moodwire.text.groups import LanguageGroup
from moodwire.text.language import LanguageDetector
from moodwire.text.words import Words


@dataclass
class Route:
    """The posts of a batch that go to one model."""

    model: Model
    posts: list[int]
    words: Words  # of these posts, by that model's lexicon


@dataclass
class Routing:
    languages: list[str | None]
    skipped: list[SkipReason | None]
    routes: list[Route]  # each post is on one. A skipped post is on the first model's, and is not to be read


class Router:
    """The first model's words are what every post is first read by. The others load when a post needs them."""

    def __init__(self, cards: Sequence[Card], effort: Effort = Effort.NORMAL) -> None:
        self.cards = tuple(cards)
        self.effort = effort
        self.fingerprint = hashlib.sha256("".join(card.fingerprint for card in cards).encode()).hexdigest()[:16]
        self._by_language: dict[str | None, Card] = {}
        for card in cards:
            for language in card.languages:
                self._by_language.setdefault(language, card)
        self._detector = LanguageDetector(
            cards[0].languages[0], {language for card in cards for language in card.languages}
        )
        self._models: dict[str, Model] = {}
        self._loading = threading.Lock()
        self.first = self.model(cards[0].fingerprint)

    @classmethod
    def open(cls, folders: Sequence[str | Path] = (), effort: Effort = Effort.NORMAL) -> "Router":
        return cls(read_cards(folders), effort)

    def model(self, fingerprint: str) -> Model:
        if fingerprint not in self._models:
            with self._loading:
                if fingerprint not in self._models:
                    card = next(card for card in self.cards if card.fingerprint == fingerprint)
                    self._models[fingerprint] = load_model(card, self.effort)
        return self._models[fingerprint]

    @property
    def loaded(self) -> list[Model]:
        return list(self._models.values())

    def card_for(self, language: str | None) -> Card:
        """The model that reads this language, or else the first."""
        return self._by_language.get(language, self.cards[0])

    def grouped(self, texts: Iterable[str], languages: Iterable[str | None]) -> list[LanguageGroup]:
        """Texts whose languages are known already, each with its own language's lexicon."""
        groups: dict[str | None, LanguageGroup] = {}
        for place, (text, language) in enumerate(zip(texts, languages, strict=True)):
            if language not in groups:
                groups[language] = LanguageGroup(language, self.model(self.card_for(language).fingerprint).lexicon)
            groups[language].texts.append(text)
            groups[language].places.append(place)
        return list(groups.values())

    def route(self, posts: Sequence[Post]) -> Routing:
        texts = [post.text for post in posts]
        folded = list(map(fold, texts))  # once, though two lexicons may read a post
        words = self.first.lexicon.words(folded, are_folded=True)
        languages = self._detector.languages(texts, [post.lang for post in posts], words)
        skipped: list[SkipReason | None] = [None] * len(posts)
        staying: list[int] = []
        leaving: dict[str, list[int]] = {}  # by the model's fingerprint
        first = self.cards[0]
        for index, card in enumerate(map(self._by_language.get, languages)):
            if card is first:
                staying.append(index)
            elif card:
                leaving.setdefault(card.fingerprint, []).append(index)
            else:
                skipped[index] = "language" if languages[index] else "empty"
                staying.append(index)

        routes = [Route(self.first, staying, words.take(np.array(staying, np.int64)) if leaving else words)]
        for fingerprint, indices in leaving.items():
            model = self.model(fingerprint)
            own_words = model.lexicon.words([folded[index] for index in indices], are_folded=True)
            routes.append(Route(model, indices, own_words))
        return Routing(languages, skipped, routes)
