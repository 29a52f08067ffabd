"""Made-up training posts for what real ones seldom show: emoji, negation, rival targets, polite complaints."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np

from moodwire.arrays import Floats, softmax
from moodwire.posts.labels import CLASSES, NEGATIVE, NEUTRAL, POSITIVE
from moodwire.text.patterns import fill
from moodwire.training.examples import Example, smoothed
from recipes.books import read_book, word_list
from recipes.corpus import wording
from recipes.identity import identity_lists

# How far each kind of emoji, or an opinionated hashtag, pushes a post's logits.
_EMOJI_PUSH = {"smile": 3.2, "mild_smile": 1.4, "frown": -3.2, "mild_frown": -1.6, "plain_emoji": 0.0}
_TAG_PUSH = 3.4
_CALM_LOGITS = np.array([-1.2, 1.2, -0.4])
_SURE = 0.75
_CASES_FOLDER = Path(__file__).parents[1] / "tests" / "cases"


def _pushed(logits: Floats, push: float) -> Floats:
    direction = np.array([-0.3, -0.2, 1.0] if push > 0 else [1.0, -0.2, -0.3])
    return softmax(logits + abs(push) * direction)


def listed_words(language: str) -> list[str]:
    """The words and emoji of a language's lists. Each gets a subword of its own, however rare it is in real posts."""
    lists = read_book("common")["words"] | read_book(language)["words"]
    entries = [entry for words in lists.values() for entry in word_list(words)]
    if language == "en":
        entries += [entry for words in identity_lists().values() for entry in words]
    return entries


def without_test_cases(examples: Iterable[Example]) -> list[Example]:
    """A pattern for a kind of sentence can spell out the very sentence that tests that kind."""
    lines = [line for path in _CASES_FOLDER.glob("behaviour*.jsonl") for line in path.read_bytes().splitlines()]
    cases = {wording(json.loads(line)["text"]) for line in lines} - {""}
    worded = ((example, wording(example.text)) for example in examples)
    return [example for example, text in worded if not any(case in text for case in cases)]


class Exercises:
    def __init__(self, language: str, rng: Random, names: Sequence[str] = ()) -> None:
        """`names` are further things to talk about, beside the brands in the lists."""
        self._rng = rng
        self._book = read_book(language)
        word_lists = read_book("common")["words"] | self._book["words"]
        self._lists = {name: word_list(words) for name, words in word_lists.items()}
        self._lists |= self._book["phrases"] | identity_lists()
        self._lists["name"] = list(names or self._lists["brand"])

    def clauses(self, rounds: int) -> Iterator[Example]:
        """Opinions of one target, and of two at once."""
        rng = self._rng
        for _ in range(rounds):
            label = rng.choice((NEGATIVE, NEGATIVE, NEUTRAL, POSITIVE, POSITIVE))
            other = rng.choice([c for c in (NEGATIVE, POSITIVE, NEGATIVE, POSITIVE, NEUTRAL) if c != label])
            clause, topic = self._about_a_target(self._book["clauses"][CLASSES[label]])
            rival_clause, rival = self._about_a_target(self._book["clauses"][CLASSES[other]])
            yield Example(self._fill(f"<opening> {clause} <closing>"), rng.choice((None, None, topic)), smoothed(label))
            if topic != rival and rng.random() < 0.6:
                both = self._fill(f"{clause} <but> {rival_clause} <closing>")
                yield Example(both, topic, smoothed(label))
                yield Example(both, rival, smoothed(other))
            if NEUTRAL not in (label, other) and rng.random() < 0.25:  # what follows "but" is the point
                yield Example(self._fill(f"{clause} <turn> {rival_clause}"), None, smoothed(other, 0.3))
            if label == NEUTRAL:
                yield self._decorated(rng.choice(("", clause, clause, clause)), _CALM_LOGITS)

    def hard_kinds(self, rounds: int, only: str | None = None) -> Iterator[Example]:
        """Sentences whose words mislead, if the language's book has patterns for them."""
        rng = self._rng
        kinds = [kind for name, kind in self._book.get("kinds", {}).items() if only in (None, name)]
        sections = [(CLASSES.index(name), patterns) for kind in kinds for name, patterns in kind.items()]
        if not sections:
            return
        for label, patterns in rng.choices(sections, [len(patterns) for _, patterns in sections], k=rounds):
            sentence, topic = self._about_a_target(patterns)
            text = self._fill(rng.choice((sentence, f"{sentence} {{.|.|!}}", f"<opening> {sentence} <closing>")))
            yield Example(text, topic if rng.random() < 0.2 else None, smoothed(label))
            if label == NEUTRAL and rng.random() < 0.15:
                yield self._decorated(sentence, _CALM_LOGITS)

    def remixed(self, rounds: int, posts: Sequence[Example]) -> Iterator[Example]:
        """Real teacher-labelled posts, decorated, joined to a rival, or buried in a long calm text."""
        rng = self._rng
        whole = [post for post in posts if post.topic is None]
        short = [post for post in whole if len(post.text) < 80]
        calm = [post for post in whole if post.target[NEUTRAL] > _SURE]
        sure = [post for post in posts if post.topic and len(post.text) < 90 and post.target.max() > _SURE]
        by_class = [[post for post in sure if post.target.argmax() == label] for label in range(len(CLASSES))]
        if not (short and calm and all(by_class)):
            return
        for _ in range(rounds):
            post = rng.choice(short)
            yield self._decorated(post.text, np.log(post.target + 1e-3))
            if rng.random() < 0.6:
                rivals = [rng.choice(own) for own in rng.sample(by_class, 2)]
                text = f"{rivals[0].text} {self._fill('<but>')} {rivals[1].text}"
                yield from (Example(text, p.topic, p.target) for p in rivals if _is_named_once(text, p.topic))
            if rng.random() < 0.1:
                post = rng.choice(rng.choice(by_class))
                parts = [filler.text for filler in rng.choices(calm, k=rng.randint(1, 3))]
                parts.insert(rng.randint(0, len(parts)), post.text)
                yield Example(" . ".join(parts), rng.choice((None, post.topic)), post.target)

    def _decorated(self, text: str, logits: Floats) -> Example:
        """The text with a hashtag or some emoji, and the label that they push it to."""
        rng = self._rng
        if "tags" in self._book and rng.random() < 0.3:
            label = rng.choice((NEGATIVE, POSITIVE))
            extra = "#" + self._fill(rng.choice(self._book["tags"][CLASSES[label]])).title().replace(" ", "")
            push = _TAG_PUSH if label == POSITIVE else -_TAG_PUSH
        else:
            (kind,) = rng.choices(list(_EMOJI_PUSH), [len(self._lists[kind]) for kind in _EMOJI_PUSH])
            emoji = rng.choices(self._lists[kind], k=rng.choice((1, 1, 1, 2)))
            extra = " ".join(emoji * rng.choice((1, 1, 2)))
            push = _EMOJI_PUSH[kind]
        return Example(f"{text} {extra}" if rng.random() < 0.85 else f"{extra} {text}", None, _pushed(logits, push))

    def _about_a_target(self, patterns: Sequence[str]) -> tuple[str, str | None]:
        """A sentence from one of the patterns, and the topic that stands for its X, if it has one."""
        sentence = self._fill(self._rng.choice(patterns).replace("X", "\0"))  # a list's own words may have an X
        if "\0" not in sentence:
            return sentence, None
        target = self._fill("<target>")
        return sentence.replace("\0", target), target.split()[-1]

    def _fill(self, pattern: str) -> str:
        return fill(pattern, self._lists, self._rng)


def _is_named_once(text: str, topic: str | None) -> bool:
    return text.lower().count((topic or "").lower()) == 1
