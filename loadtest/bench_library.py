"""The library and `moodwire score`, in CPU time."""

import gc
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter, deque
from pathlib import Path
from random import Random

import numpy as np

import moodwire
from experiments import peers
from experiments.common import CACHE, drawing, labelled, table
from loadtest.tweets import tweets, write_posts
from moodwire.features.tokens import PIECE
from moodwire.learning.ftrl import Ftrl
from moodwire.learning.labels import Label
from moodwire.learning.learner import RULE, HeadLearner, ceilings
from moodwire.learning.lessons import prepare
from moodwire.posts.batches import LARGE_BATCH, batched
from moodwire.posts.post import Post
from moodwire.models.evaluation import evaluate
from moodwire.posts.labels import CLASSES, NEUTRAL
from moodwire.models.metrics import measure
from moodwire.topics.learner import TopicLearner
from tests.launchers import MOODWIRE

OURS = "moodwire, trained head"
VADER_SCRIPT = """
import json, sys
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer
polarity = SentimentIntensityAnalyzer().polarity_scores
for line in open(sys.argv[1]):
    post = json.loads(line)
    print(json.dumps({"id": post["id"], **polarity(post["text"])}))
"""


def cpu_seconds(work) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def own_labels(analyzer, texts):
    return [
        Label("", t, None, CLASSES.index(r["label"] or "neutral"))
        for t, r in zip(texts, analyzer.score(texts), strict=True)
    ]


def as_in_service(data, *, topics):
    """With a head, and perhaps topics, learnt from other tweets than those to be timed."""
    warm, trainer = tweets(data, 20_000, 600_000), moodwire.load()
    learner, analyzer = HeadLearner(trainer.model), moodwire.load()
    learner.learn(own_labels(trainer, warm[:2_000]))
    analyzer.scorer.head = learner.head()
    if topics:
        detector = TopicLearner(trainer.model.lexicon)
        deque(map(detector.learn, batched(warm)), 0)
        analyzer.featurizer.assigner = detector.state.index()
    return analyzer


def race(contestants, texts):
    """Posts a CPU-second. They take turns a block at a time, so that a noisy moment falls on all."""
    seconds = dict.fromkeys(contestants, 0.0)
    for block in batched(texts, 10_000):
        for name, work in contestants.items():
            seconds[name] += cpu_seconds(lambda: work(block))
    return {name: len(texts) / spent for name, spent in seconds.items()}


def print_race(rates):
    table(
        ("tool", "posts a CPU-second", "times VADER"),
        ((n, round(r), f"{r / rates['VADER']:.3g}") for n, r in rates.items()),
    )


def library(data):
    with_topics, texts = as_in_service(data, topics=True), tweets(data, 150_000)
    contestants = {
        "moodwire": moodwire.load().score,
        OURS: as_in_service(data, topics=False).score,
        "moodwire, trained head and topics": with_topics.score,
        "VADER": peers.vader(),
    }
    if (data / "tweeteval").exists():
        contestants["fastText"] = peers.fasttext_bigrams(data)
    print_race(race(contestants, texts))

    stages(with_topics, tweets(data, 40_000, 200_000))


def stages(analyzer, texts):
    featurizer, network, spent = analyzer.featurizer, analyzer.model.network, Counter()
    gc.disable()  # as in `score`
    for batch in batched(texts, LARGE_BATCH):
        posts = list(map(Post, batch))
        features = featurizer(posts)
        tokens = features.tokens
        for name, step in {
            "the featurizer": lambda: featurizer(posts),
            "of which tokens": lambda: featurizer.lexicon.tokens(batch),
            "of which topic assignment": lambda: featurizer.assigner.assign(tokens),
            "the scorer": lambda: analyzer.scorer(posts, features),
            "of which the network": lambda: network(tokens.table[:, PIECE], features.flags, tokens.offsets),
        }.items():
            spent[name] += cpu_seconds(step)
    gc.enable()
    table(("stage", "µs a post"), ((name, f"{seconds / len(texts) * 1e6:.1f}") for name, seconds in spent.items()))


def transformers(data):
    slow = {"DistilBERT, int8": peers.distilbert_int8()}
    if (CACHE / "teacher.safetensors").exists():
        slow["the teacher, int8"] = peers.teacher()
    fast = {OURS: as_in_service(data, topics=False).score, "VADER": peers.vader()}
    fast["fastText"] = peers.fasttext_bigrams(data)
    rates = race(fast, tweets(data, 50_000)) | race(slow, tweets(data, 300))
    print_race(rates)

    # Positive against negative, since DistilBERT has no third class.
    test = Random(0).sample([row for row in labelled(data, "tweeteval/test") if row.label != NEUTRAL], 1_000)
    texts, truth, shipped = [row.text for row in test], np.array([row.label for row in test]), moodwire.load()
    recalls = {
        name: measure(truth, predict(texts))["average_recall"]
        for name, predict in (fast | slow).items()
        if name != OURS
    }
    recalls[OURS] = evaluate(shipped, test)["average_recall"]
    table(("tool", "average recall, two classes"), recalls.items())
    with drawing("accuracy-and-speed", (6, 3.6)) as figure:
        axes = figure.subplots()
        for name, recall in recalls.items():
            point, short_name = (rates[name], recall), name.partition(",")[0]
            axes.semilogx(*point, "o", color="C1" if name == OURS else "C0")
            axes.annotate(short_name, point, (0, 7), textcoords="offset points", ha="center")
        axes.set(xlabel="posts a CPU-second", ylabel="average recall, positive against negative")
        axes.margins(0.15)


def score_command(data):
    def timed(*command):
        started = time.monotonic()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
        assert status == 0
        return f"{usage.ru_utime + usage.ru_stime:.2f}", f"{time.monotonic() - started:.2f}"

    with tempfile.TemporaryDirectory() as folder:
        path = write_posts(Path(folder, "posts.jsonl"), tweets(data, 250_000))
        commands = {"moodwire score": (MOODWIRE, "score"), "a VADER script": (sys.executable, "-c", VADER_SCRIPT)}
        table(("250,000 tweets", "CPU s", "wall s"), ((name, *timed(*start, path)) for name, start in commands.items()))


def learning(data):
    """Both learn from the same rows in the same order, each predicted before it is learnt."""
    from river import linear_model, optim

    from experiments.quality_feedback import split

    model, examples = moodwire.load().model, split(data, "airline/test", 3_000)[0]
    lessons = prepare(model, [Post(row.text) for row in examples], [row.label for row in examples])
    rows, truth, lines = lessons.rows, lessons.labels, []

    def record(name, work):
        predicted = []
        seconds = cpu_seconds(lambda: predicted.extend(work()))
        lines.append((name, round(len(truth) / seconds), float((np.array(predicted) == truth).mean())))

    def ours():
        return (
            Ftrl(ceilings(model, rows.shape[1]), 3, RULE)
            .learn(rows, lessons.frozen, np.eye(3)[truth], np.ones(len(truth)))
            .argmax(1)
        )

    cuts = zip(rows.indptr, rows.indptr[1:], lessons.frozen.tolist(), strict=False)
    dicts = [
        dict(zip(rows.indices[a:b].tolist(), rows.data[a:b].tolist(), strict=True))
        | dict(zip((-1, -2, -3), z, strict=True))
        for a, b, z in cuts
    ]

    def rivers(alpha):
        learner = linear_model.SoftmaxRegression(optim.FTRLProximal(alpha=alpha, l1=RULE.l1, l2=RULE.l2))
        for x, y in zip(dicts, truth.tolist(), strict=True):
            yield learner.predict_one(x)
            learner.learn_one(x, y)

    ours()  # compiles
    record("moodwire's FTRL-Adamdelta", ours)
    for alpha in (0.05, 0.2):
        record(f"River's FTRL, alpha {alpha}", lambda: rivers(alpha))
    learner = HeadLearner(model)
    seconds = cpu_seconds(lambda: learner.learn([Label("", *row) for row in examples]))
    lines.append(
        (
            "moodwire from raw text, with rehearsal and the guard",
            round(len(truth) / seconds),
            learner.head().progress.head_right / len(truth),
        )
    )
    table(("learner", "labels a CPU-second", "accuracy"), lines)
