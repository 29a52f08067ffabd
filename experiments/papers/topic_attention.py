"""The topic-attention paper's classifiers: two on reviews, and the attention LSTM on tweets."""

from collections import defaultdict
from functools import cache

import numpy as np
import torch
from sklearn.metrics import log_loss
from sklearn.naive_bayes import GaussianNB

import moodwire
from experiments.common import labelled, table
from experiments.papers.baselines import AttentionLstm, FeedForward, Lstm, Words, class_loss, fit, outputs
from moodwire.arrays import softmax
from moodwire.models.evaluation import evaluate
from moodwire.models.metrics import measure
from moodwire.posts.labels import NEUTRAL, POSITIVE, Labelled
from moodwire.training import words
from recipes.corpus import read_rows

_SEEDS = 3
_MEASURES = ("average_recall", "f1_pn", "accuracy")

shipped = cache(moodwire.load)


def polar(data, name):
    return [row for row in labelled(data, name) if row.label != NEUTRAL]


def pool_texts(data):
    """The unlabelled tweets, with the emoji that one set keeps apart put back."""
    for path in sorted(data.glob("pool/*.jsonl.gz")):
        for row in read_rows(path):
            yield f"{row['text']} {row['emoji']}" if "emoji" in row else row["text"]


def positive(rows):
    return np.array([row.label == POSITIVE for row in rows])


def sentences(texts):
    return words.cleaned_sentences(texts, shipped().router.first.lexicon.vocabulary.counts, "en")


def scores(rows, chances):
    """`chances` has a column for negative and one for positive."""
    figures = measure(np.array([row.label for row in rows]), np.insert(chances, NEUTRAL, 0, axis=1))
    return [figures[name] for name in _MEASURES]


def restaurants(data):
    """The sentences whose aspects all have the same, polar, label."""
    labels = defaultdict(set)
    for row in (*labelled(data, "semeval14-restaurants/train"), *labelled(data, "semeval14-restaurants/test")):
        labels[row.text].add(row.label)
    return [Labelled(text, None, *own) for text, own in labels.items() if len(own) == 1 and NEUTRAL not in own]


def reviews(data):
    train, lines = labelled(data, "imdb/train"), []
    learnt = sentences(row.text for row in train)
    tests = {"IMDb": labelled(data, "imdb/test"), "restaurants": restaurants(data)}
    asked = {name: sentences(row.text for row in rows) for name, rows in tests.items()}
    numbering = Words(learnt, 20_000, width=32)
    for system, make, longest, rate in (
        ("deep feed-forward", FeedForward, 1_000, 2e-3),
        ("LSTM", lambda embedding: Lstm(embedding, 64), 250, 6e-3),
    ):
        torch.manual_seed(0)
        network = fit(make(numbering.embedding()), [numbering(learnt, longest)], class_loss(positive(train)), 3, rate)
        for name, rows in tests.items():
            chances = softmax(outputs(network, [numbering(asked[name], longest)]))
            lines.append((system, name, len(rows), *scores(rows, chances), log_loss(positive(rows), chances)))
    table(("system", "test set", "rows", *_MEASURES, "log loss"), lines)


def with_detected_topics(data, name):
    """As the paper tests out of domain: the detector reads the stream and names each post's topic, if it has one."""
    rows = labelled(data, f"{name}/test")
    results = moodwire.Detection(shipped(), [row.text for row in rows])
    named = (row._replace(topic=result.get("topic_name")) for row, result in zip(rows, results, strict=True))
    return [row for row in named if row.label != NEUTRAL]


def tweets(data):
    analyzer, train = shipped(), polar(data, "semeval17-b/train")
    tests = {"semeval17-b": polar(data, "semeval17-b/test")}
    for name in ("ethereum", "airline"):
        tests |= {
            f"{name}, given topic": polar(data, f"{name}/test"),
            f"{name}, detected": with_detected_topics(data, name),
        }

    def vectors(rows):
        lexicon = analyzer.router.first.lexicon
        return lexicon.vectors(lexicon.words([row.text for row in rows]))

    bayes = GaussianNB().fit(vectors(train), positive(train))
    lines = [
        ("Gaussian naive Bayes", name, *scores(rows, bayes.predict_proba(vectors(rows))), "")
        for name, rows in tests.items()
    ]

    corpus = sentences([*(row.text for row in train), *pool_texts(data)])
    numbering = Words(corpus, 60_000, words.train_word2vec(corpus, workers=1))

    def inputs(rows):
        return [numbering(sentences(texts)) for texts in ([r.text for r in rows], [r.topic or "" for r in rows])]

    learnt, asked = inputs(train), {name: inputs(rows) for name, rows in tests.items()}
    for system, sees_topic in (("attention LSTM with the topic", True), ("attention LSTM without it", False)):
        measured = defaultdict(list)
        for seed in range(_SEEDS):
            torch.manual_seed(seed)
            network = AttentionLstm(numbering.embedding(), 128, sees_topic=sees_topic)
            fit(network, learnt, class_loss(positive(train), balanced=True), 6, 3e-3)
            for name, rows in tests.items():
                measured[name].append(scores(rows, softmax(outputs(network, asked[name]))))
        lines += [(system, name, *np.mean(own, 0), np.ptp(own, 0)[0]) for name, own in measured.items()]
    for name, rows in tests.items():
        figures = evaluate(analyzer, rows)
        lines.append(("the shipped model", name, *(figures[key] for key in _MEASURES), ""))
    table(("system", "test set", *_MEASURES, "range of average recall"), lines)
