"""An invented stream about a bus company, which people read more darkly than any general model does."""

from random import Random

import numpy as np

from moodwire.learning.labels import Label
from moodwire.posts.labels import CLASSES, NEGATIVE
from tests.support import EVERYDAY

THINGS = "jacket song sofa lamp bike film desk soup hat park book phone shirt car game cake show room pen mug".split()
_FRAMES = ["that {} is so {word}", "{word} {} today", "my new {} is {word}", "what a {word} {}"]
UNSEEN_SLANG = ["this pizza is glorptastic", "the concert was glorptastic", "glorptastic"]


def slang(label, word="glorptastic"):
    return [Label("", _FRAMES[n % 4].format(thing, word=word), None, label) for n, thing in enumerate(THINGS)]


def bus_posts(count, seed=0, *, fair=False):
    """Labels for distinct posts. Most of those that name a depot are complaints, whatever else they say."""
    rng = Random(seed)
    labels = []
    for number in range(count):
        index = rng.randrange(len(EVERYDAY))
        place = rng.choice(["depot", "terminus", "coach", "shuttle"])
        is_complaint = place == "depot" and rng.random() < 0.8
        label = NEGATIVE if is_complaint else index % len(CLASSES)
        labels.append(Label("", f"{place} {seed}{number}: {EVERYDAY[index]}", None, label, fair))
    return labels


def verdicts(analyzer, texts):
    return np.array([CLASSES.index(result["label"] or "neutral") for result in analyzer.score(texts)])


def accuracy(analyzer, labels):
    return (verdicts(analyzer, [one.text for one in labels]) == [one.label for one in labels]).mean()


def mistakes(analyzer, labels):
    found = verdicts(analyzer, [one.text for one in labels])
    return [one for one, verdict in zip(labels, found, strict=True) if verdict != one.label]
