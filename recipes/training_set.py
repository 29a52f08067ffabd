"""What the shipped networks learn from: the teacher's labels, people's, and made-up exercises."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from moodwire.arrays import Floats, softmax
from moodwire.models.bilstm.word_files import read_encoder
from moodwire.posts.labels import CLASSES, EMOTIONS, NEUTRAL, Labelled
from moodwire.training.examples import Encoded, Example, balanced, encode, smoothed
from recipes.corpus import Document, read_rows, taught_files, taught_lines, wording
from recipes.exercises import Exercises, without_test_cases
from recipes.identity import IdentitySwapper
from recipes.plans import Plan

_POSTS_A_JOB = 20_000
_HELD_OUT_ONE_IN = 64  # of the teacher's posts: agreement with it is a far steadier measure than a small labelled set
_REMIXED_A_POST = 0.1
# Each epoch draws a different part of the exercises, so that the patterns are learnt and not the sentences.
_EXERCISE_CHANCE = 0.3
_LEAST_TARGET_CHANCE = 0.15
_HUMAN_LABEL_DOUBT = 0.15  # crowd workers disagree on about a third of these tweets
_SEMEVAL_SETS = ("semeval17-c", "semeval17-b", "tweeteval")
# These call a target neutral unless it is judged outright. The teacher gives it the post's mood, as SemEval does.
_REVIEW_SETS = ("mams", "semeval14-restaurants")
_STRICT_TARGET_SETS = (*_REVIEW_SETS, "dong2014", "newsmtsc")
_REVIEW_REPEATS = 2

# The teacher rates each emotion on its own. These pick the one that people did, in TweetEval's training file.
_EMOTION_WEIGHTS = np.array([1.0, 0.8, 1.0, 1.1, 1.0], np.float32)
_EMOTION_SHARPNESS = 9.0

Parts = dict[str, list[Example]]


def by_task(documents: Sequence[Document]) -> dict[str, list[Labelled]]:
    tasks: dict[str, list[Labelled]] = defaultdict(list)
    for document in documents:
        family = "semeval" if document.source in _SEMEVAL_SETS else document.source
        for topic, label in document.labels.items():
            tasks[f"{family}, {'targets' if topic else 'whole'}"].append(Labelled(document.text, topic, label))
    return tasks


def one_emotion(ratings: Floats, sentiment: Floats) -> Floats:
    """For each post, a probability for each emotion and for none. A neutral post needs a higher rating to have one."""
    none = 0.25 + 0.5 * sentiment[:, [NEUTRAL]]
    return softmax(_EMOTION_SHARPNESS * np.hstack([ratings * _EMOTION_WEIGHTS, none]))


def _probabilities(percentages: Any) -> Floats:
    shares = np.array(percentages, np.float32) + 0.25  # they were rounded, and a rounded 0 is not certainty
    probabilities: Floats = shares / shares.sum(-1, keepdims=True)
    return probabilities


def encode_training_set(
    data: Path, taught: Path, plan: Plan, words: Path, train: Sequence[Document], validation: Sequence[Document]
) -> dict[str, Encoded]:
    """The parts "taught", "human" and "exercises", and the teacher's "held out" posts. Uses every core.

    `words` is the folder of the subword encoder.
    """
    reader = _TaughtReader(
        validation_texts={wording(document.text) for document in validation},
        strict_texts={wording(document.text) for document in train if document.source in _STRICT_TARGET_SETS},
    )
    jobs: list[Callable[[], Parts]] = [partial(_human_examples, data, plan, train)]
    for language in plan.languages:
        lines = [line for path in taught_files(taught, language) for line in taught_lines(path)]
        Random(0).shuffle(lines)
        starts = range(0, len(lines), _POSTS_A_JOB)
        rounds = plan.written_rounds // len(starts)
        jobs += [partial(reader.parts, language, lines[at : at + _POSTS_A_JOB], rounds, seed=at) for at in starts]

    with ProcessPoolExecutor() as pool:
        done = list(pool.map(partial(_encode_job, words, plan.languages[0]), jobs))
    names = dict.fromkeys(name for parts in done for name in parts)
    return {name: Encoded.joined([parts[name] for parts in done if name in parts]) for name in names}


def _encode_job(words: Path, language: str, job: Callable[[], Parts]) -> dict[str, Encoded]:
    encoder = read_encoder(words, language)
    return {name: encode(examples, encoder) for name, examples in job().items() if examples}


def _human_examples(data: Path, plan: Plan, train: Sequence[Document]) -> Parts:
    examples = []
    for task, rows in by_task(train).items():
        # The teacher has labelled the other sets' texts too. The reviews are all that teaches rival targets.
        chance = 1.0 if task.startswith(_STRICT_TARGET_SETS) else 0.5
        repeats = _REVIEW_REPEATS if task.startswith(_REVIEW_SETS) else 1
        examples += [example._replace(chance=chance) for example in balanced(rows, _HUMAN_LABEL_DOUBT)] * repeats
    no_sentiment = np.zeros(len(CLASSES), np.float32)
    for name in plan.emotion_sets:
        for row in read_rows(data / name / "train.jsonl.gz"):
            emotion = smoothed(EMOTIONS.index(row["label"]), classes=len(EMOTIONS) + 1)
            examples.append(Example(row["text"], None, no_sentiment, weight=2.0, emotion=emotion))
    return {"human": examples}


@dataclass(frozen=True)
class _TaughtReader:
    validation_texts: set[str]  # these are left out
    strict_texts: set[str]  # and so are the teacher's labels for the targets in these

    def parts(self, language: str, lines: Sequence[bytes], written_rounds: int, seed: int) -> Parts:
        """The teacher's examples from these lines, and exercises that use their names and their texts."""
        rng = Random(seed)
        held_out_count = math.ceil(len(lines) / _HELD_OUT_ONE_IN)
        taught = list(self._examples(lines[held_out_count:]))

        names = [post.topic for post in taught if post.topic and post.topic.isalpha() and post.topic.istitle()]
        exercises = Exercises(language, rng, names)
        made_up = [
            *exercises.clauses(written_rounds // 2),
            *exercises.hard_kinds(2 * written_rounds),
            *exercises.remixed(round(_REMIXED_A_POST * len(lines)), taught),
        ]
        return {
            "taught": list(_with_identities_swapped(taught, rng)) if language == "en" else taught,
            "exercises": [example._replace(chance=_EXERCISE_CHANCE) for example in without_test_cases(made_up)],
            "held out": list(self._examples(lines[:held_out_count])),
        }

    def _examples(self, lines: Sequence[bytes]) -> Iterator[Example]:
        rows = [json.loads(line) for line in lines]
        if not rows:
            return
        sentiments = _probabilities([row["sentiment"] for row in rows])
        emotions = one_emotion(np.array([row["emotions"] for row in rows], np.float32) / 100, sentiments)
        for row, sentiment, emotion in zip(rows, sentiments, emotions, strict=True):
            key = wording(row["text"])
            if key in self.validation_texts:
                continue
            yield Example(row["text"], None, sentiment, emotion=emotion)
            if key in self.strict_texts:
                continue
            for topic, percentages in row.get("targets", {}).items():
                target = _probabilities(percentages)
                # A target is worth reading when the teacher feels otherwise about it than about the post.
                chance = min(_LEAST_TARGET_CHANCE + float(np.abs(target - sentiment).sum()), 1.0)
                yield Example(row["text"], topic, target, chance=chance, emotion=emotion)


def _with_identities_swapped(examples: Sequence[Example], rng: Random) -> Iterator[Example]:
    """A post about a person gives half of its chance to rewritings about others, so no word is favoured."""
    swapper = IdentitySwapper(rng)
    for example in examples:
        swapped = swapper.swapped(example.text)
        loses_target = swapped and example.topic and example.topic not in swapped
        if swapped is None or loses_target:
            yield example
            continue
        yield example._replace(chance=example.chance / 2)
        for text in (swapped, swapper.swapped(example.text) or swapped):
            yield example._replace(text=text, chance=example.chance / 4)
