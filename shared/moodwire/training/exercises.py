"""Made-up training posts for what the public sets seldom show: emoji, negation, rival targets."""

import random
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from moodwire.arrays import Floats, softmax
from moodwire.posts.labels import CLASSES, NEGATIVE, NEUTRAL, POSITIVE
from moodwire.text.patterns import fill
from moodwire.training.examples import Example, smoothed

_PHRASES = Path(__file__).parent / "phrases"
# How far each kind of emoji, or an opinionated hashtag, pushes a post's logits.
_EMOJI_PUSH = {"smile": 3.2, "mild_smile": 1.4, "frown": -3.2, "mild_frown": -1.6, "plain_emoji": 0.0}
_TAG_PUSH = 3.4
_CALM_LOGITS = np.array([-1.2, 1.2, -0.4])


def _phrases(name: str) -> dict[str, Any]:
    return tomllib.loads((_PHRASES / f"{name}.toml").read_text(encoding="utf-8"))


def identity_aliases() -> dict[str, str]:
    groups = [group.split() for group in _phrases("identity")["groups"].values()]
    return {word: first for first, *rest in groups for word in rest}


def _pushed(logits: Floats, push: float) -> Floats:
    direction = np.array([-0.3, -0.2, 1.0] if push > 0 else [1.0, -0.2, -0.3])
    return softmax(logits + abs(push) * direction)


class Exercises:
    def __init__(self, seed: int = 0) -> None:
        self._rng = random.Random(seed)
        self._book = _phrases("exercises")
        self._lists = {name: words.split() for name, words in self._book["words"].items()}
        self._lists |= self._book["phrases"]

    @property
    def emoji(self) -> list[str]:
        return [sign for kind in _EMOJI_PUSH for sign in self._lists[kind] if not sign.isascii()]

    def written(self, rounds: int, names: Sequence[str] = ()) -> Iterator[Example]:
        """Posts built from the patterns alone. `names` are further things to talk about."""
        rng = self._rng
        for _ in range(rounds):
            label = rng.choice((NEGATIVE, NEGATIVE, NEUTRAL, POSITIVE, POSITIVE))
            other = rng.choice([c for c in (NEGATIVE, POSITIVE, NEGATIVE, POSITIVE, NEUTRAL) if c != label])
            (clause, topic), (rival_clause, rival) = self._clause(label, names), self._clause(other, names)
            yield Example(self._fill(f"<opening> {clause} <closing>"), rng.choice((None, None, topic)), smoothed(label))
            if topic != rival and rng.random() < 0.6:
                both = self._fill(f"{clause} <but> {rival_clause} <closing>")
                yield Example(both, topic, smoothed(label))
                yield Example(both, rival, smoothed(other))
            if NEUTRAL not in (label, other) and rng.random() < 0.25:  # what follows "but" is the point
                yield Example(self._fill(f"{clause} <turn> {rival_clause}"), None, smoothed(other, 0.3))
            if rng.random() < 0.25:
                plain = rng.choice((NEGATIVE, NEUTRAL, NEUTRAL, NEUTRAL, POSITIVE))
                yield Example(self._pattern("posts", plain), None, smoothed(plain))
            if rng.random() < 0.25:
                yield self._decorated(rng.choice(("", *[self._pattern("posts", NEUTRAL)] * 5)), _CALM_LOGITS)

    def remixed(self, rounds: int, posts: Sequence[Example]) -> Iterator[Example]:
        """Real teacher-labelled posts, decorated, joined to a rival, or buried in a long calm text."""
        rng = self._rng
        whole = [post for post in posts if post.topic is None]
        short = [post for post in whole if len(post.text) < 80]
        calm = [post for post in whole if post.target[NEUTRAL] > 0.75]
        sure = [post for post in posts if post.topic and len(post.text) < 90 and post.target.max() > 0.75]
        by_class = [[post for post in sure if post.target.argmax() == label] for label in range(len(CLASSES))]
        for _ in range(rounds):
            post = rng.choice(short)
            yield self._decorated(post.text, np.log(post.target + 1e-4))
            if rng.random() < 0.4:
                first, second = map(rng.choice, rng.sample(by_class, 2))
                text = f"{first.text} {rng.choice(('but', '.', ', but', '. And', ''))} {second.text}"
                yield from (Example(text, p.topic, p.target) for p in (first, second) if _once(text, p.topic))
            if rng.random() < 0.1:
                post = rng.choice(rng.choice(by_class))
                parts = [filler.text for filler in rng.sample(calm, rng.randint(1, 4))]
                parts.insert(rng.randint(0, len(parts)), post.text)
                yield Example(" . ".join(parts), rng.choice((None, post.topic)), post.target)

    def _decorated(self, text: str, logits: Floats) -> Example:
        rng = self._rng
        if rng.random() < 0.3:
            label = rng.choice((NEGATIVE, POSITIVE))
            extra = "#" + self._pattern("tags", label).title().replace(" ", "")
            push = _TAG_PUSH if label == POSITIVE else -_TAG_PUSH
        else:
            (kind,) = rng.choices(list(_EMOJI_PUSH), [len(self._lists[kind]) for kind in _EMOJI_PUSH])
            extra = " ".join(rng.choices(self._lists[kind], k=rng.choice((1, 1, 1, 2))) * rng.choice((1, 1, 2)))
            push = _EMOJI_PUSH[kind]
        return Example(f"{text} {extra}" if rng.random() < 0.85 else f"{extra} {text}", None, _pushed(logits, push))

    def _clause(self, label: int, names: Sequence[str]) -> tuple[str, str]:
        pattern = self._pattern("clauses", label)
        if self._rng.random() < 0.5:
            topic = self._rng.choice(self._lists["thing"])
            article = (
                "" if pattern.endswith(" X") and pattern.count(" ") < 3 else self._fill("{the|the|my|this|the new|}")
            )
            return pattern.replace("X", f"{article} {topic}"), topic
        topic = self._rng.choice(names if names and self._rng.random() < 0.6 else self._lists["brand"])
        return pattern.replace("X", topic), topic

    def _pattern(self, section: str, label: int) -> str:
        return self._fill(self._rng.choice(self._book[section][CLASSES[label]]))

    def _fill(self, pattern: str) -> str:
        return fill(pattern, self._lists, self._rng)


def _once(text: str, topic: str | None) -> bool:
    return text.lower().count((topic or "").lower()) == 1
