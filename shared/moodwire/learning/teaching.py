"""Teaching a model from labelled posts, without a server."""

import heapq
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, NoReturn

from moodwire.errors import InvalidInput
from moodwire.files.labelled import read_labelled_posts
from moodwire.files.reading import FileOptions
from moodwire.learning.folders import check_unused, write_folder
from moodwire.learning.labels import STREAM_SAMPLE, Label
from moodwire.learning.learner import HeadLearner
from moodwire.models.card import Card
from moodwire.models.head import Progress
from moodwire.models.router import Router
from moodwire.posts.batches import batched
from moodwire.posts.labels import CLASSES, parse_label
from moodwire.posts.post import Post, Refusal
from moodwire.posts.python_values import as_events

_FAIRNESS_FIELDS = ("fair", "review")  # as the server exports them; a review of one selection is not fair
_TRUTH_VALUES = {"true": True, "false": False, "yes": True, "no": False}


@dataclass(frozen=True)
class Taught:
    progress: dict[str, Progress]  # by name, for each model that had labels
    skipped: int  # labels of posts that have no words, or are in a language that no model reads


def teach(
    labels: str | Path | Iterable[Any],
    output: str | Path,
    *,
    model: str | Path | Sequence[str | Path] | None = None,
    stream: Iterable[Any] = (),
    hand_picked: bool = False,
) -> Taught:
    """Writes a folder for `load`, from a labelled file, or from mappings or a DataFrame with `text` and `label`.

    The labels are taken as a fair sample if they look like one and are not said to be hand-picked. `stream` has
    unlabelled posts of the kind to be scored, which tell hand-picked labels what words are common there.
    """
    if isinstance(labels, str | os.PathLike):
        labelled = read_labelled_posts(Path(labels), FileOptions(), {}, _refuse)
    else:
        labelled = list(_labelled_posts(labels))
    folders = [model] if isinstance(model, str | os.PathLike) else model or ()
    posts = (event for event in as_events(stream) if isinstance(event, Post))
    return teach_posts(Router.open(folders), labelled, Path(output), posts, hand_picked=hand_picked)


def teach_posts(
    router: Router, labelled: Sequence[tuple[Post, int]], output: Path, stream: Iterable[Post], *, hand_picked: bool
) -> Taught:
    check_unused(output)
    labels = _as_labels(labelled, hand_picked)
    labels_by_model = _rows_by_model(router, [post for post, _ in labelled])
    if not labels_by_model:
        raise InvalidInput("there is no labelled post that a model can read")
    sample = _sample(stream)
    sample_by_model = _rows_by_model(router, sample)

    heads = {}
    progress = {}
    for fingerprint, rows in labels_by_model.items():
        model = router.model(fingerprint)
        own = [labels[row] for row in rows]
        _check_classes(model.card, own)
        learner = HeadLearner(model, shuffles=True)
        learner.learn(own)
        heads[fingerprint] = learner.head([sample[row].text for row in sample_by_model.get(fingerprint, ())])
        progress[model.card.name] = heads[fingerprint].progress
    write_folder(router.cards, heads, output)
    return Taught(progress, skipped=len(labels) - sum(map(len, labels_by_model.values())))


def _labelled_posts(items: Iterable[Any]) -> Iterator[tuple[Post, int]]:
    for event in as_events(items):
        if isinstance(event, Refusal):
            _refuse(event)
        if isinstance(event, Post):
            yield event, parse_label((event.meta or {}).get("label"))


def _refuse(refusal: Refusal) -> NoReturn:
    raise InvalidInput(f"line {refusal.line}: {refusal.error}" if refusal.line else refusal.error)


def _as_labels(labelled: Sequence[tuple[Post, int]], hand_picked: bool) -> list[Label]:
    """Where some rows say whether they are fair, the others are not. Where none does, the learner judges them."""
    marks = [_fairness_mark(post) for post, _ in labelled]
    is_unmarked = all(mark is None for mark in marks)
    return [
        Label(post.id or "", post.text, post.topic, label, fair=not hand_picked and (is_unmarked or bool(mark)))
        for (post, label), mark in zip(labelled, marks, strict=True)
    ]


def _fairness_mark(post: Post) -> bool | None:
    cells = {name.strip().lower(): value for name, value in (post.meta or {}).items()}
    spellings = (str(cells.get(field)).strip().lower() for field in _FAIRNESS_FIELDS)
    return next((_TRUTH_VALUES[spelling] for spelling in spellings if spelling in _TRUTH_VALUES), None)


def _check_classes(card: Card, labels: Sequence[Label]) -> None:
    if missing := {CLASSES[one.label] for one in labels}.difference(card.classes):
        raise InvalidInput(f"the model {card.name} has no class {min(missing)}; take those rows out")


def _rows_by_model(router: Router, posts: Sequence[Post]) -> dict[str, list[int]]:
    """By fingerprint: the posts that each model reads."""
    rows = defaultdict(list)
    start = 0
    for batch in batched(posts):
        routing = router.route(batch)
        for row, (language, skipped) in enumerate(zip(routing.languages, routing.skipped, strict=True), start):
            if not skipped:
                rows[router.card_for(language).fingerprint].append(row)
        start += len(batch)
    return dict(rows)


def _sample(posts: Iterable[Post]) -> list[Post]:
    """Uniform, in bounded memory."""
    rng = Random(0)
    return heapq.nlargest(STREAM_SAMPLE, posts, key=lambda _: rng.random())
