"""The library and `moodwire score`, in CPU time."""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path
from random import Random

import numpy as np
from scipy.sparse import csr_array, hstack

import moodwire
from experiments import peers
from experiments.common import drawing, labelled, table
from loadtest.tweets import tweets, write_posts
from moodwire.arrays import offsets_of
from moodwire.learning.examples import read_examples
from moodwire.learning.fair_labels import rate_ceilings
from moodwire.learning.ftrl import Ftrl
from moodwire.learning.labels import Label
from moodwire.learning.learner import RULE, HeadLearner
from moodwire.models.effort import Effort
from moodwire.models.evaluation import evaluate
from moodwire.models.metrics import measure
from moodwire.posts.batches import LARGE_BATCH, batched
from moodwire.posts.labels import CLASSES, NEUTRAL
from moodwire.posts.post import Post
from moodwire.topics.learner import TopicLearner
from tests.launchers import MOODWIRE

OURS = "moodwire, normal effort"
_FIRST_USE = ["Qué día tan bonito hace hoy en la ciudad"]  # loads the second model, which is timed on its own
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


def as_in_service(data):
    """With a head and topics, learnt from other tweets than those to be timed."""
    warm, analyzer = tweets(data, 20_000, 600_000), moodwire.load()
    model = analyzer.router.first
    verdicts = read_examples(model, warm[:2_000], [None] * 2_000).verdicts.tolist()
    learner = HeadLearner(model)
    learner.learn([Label("", text, None, label, fair=True) for text, label in zip(warm, verdicts, strict=False)])
    analyzer.scorer.heads[model.card.fingerprint] = learner.head()
    detector = TopicLearner()
    for batch in batched(warm):
        detector.learn(analyzer.router.grouped(batch, ["en"] * len(batch)))
    analyzer.featurizer.topics = detector.state.index()
    return analyzer


def at_each_effort():
    return {f"moodwire, {effort} effort": moodwire.load(effort=effort) for effort in Effort}


def race(contestants, texts):
    """Posts a CPU-second. They take turns a block at a time, so that a noisy moment falls on all."""
    for work in contestants.values():
        work(_FIRST_USE)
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
    in_service = as_in_service(data)
    contestants = {name: analyzer.score for name, analyzer in at_each_effort().items()}
    contestants |= {f"{OURS}, with a head and topics": in_service.score, "VADER": peers.vader()}
    if (data / "tweeteval").exists():
        contestants["fastText"] = peers.fasttext_bigrams(data)
    print_race(race(contestants, tweets(data, 100_000)))
    print(f"\nThe second model loads in {cpu_seconds(partial(moodwire.load().score, _FIRST_USE)):.2f} s")
    stages(in_service, tweets(data, 40_000, 200_000))


def stages(analyzer, texts):
    featurizer, model, spent = analyzer.featurizer, analyzer.router.first, Counter()
    for batch in batched(texts, LARGE_BATCH):
        posts = list(map(Post, batch))
        features, words = featurizer(posts), model.lexicon.words(batch)
        inputs = features.readings[model.card.fingerprint].inputs
        starts = offsets_of(inputs["lengths"])[:-1]
        steps = {
            "the featurizer": lambda: featurizer(posts),
            "of which words": lambda: model.lexicon.words(batch),
            "of which topic assignment": lambda: featurizer.topics.assign(model.lexicon, words),
            "the scorer": lambda: analyzer.scorer(posts, features),
            "of which the model": lambda: model.read(inputs),
            "of which the narrow network": lambda: model.network(inputs["marked"], starts, inputs["lengths"]),
        }
        for name, step in steps.items():
            spent[name] += cpu_seconds(step)
    table(("stage", "µs a post"), ((name, f"{seconds / len(texts) * 1e6:.1f}") for name, seconds in spent.items()))


def transformers(data):
    analyzers = at_each_effort()
    others = {"VADER": peers.vader(), "fastText": peers.fasttext_bigrams(data)}
    slow = {"DistilBERT, int8": peers.distilbert_int8()}
    fast = {name: analyzer.score for name, analyzer in analyzers.items()} | others
    rates = race(fast, tweets(data, 50_000)) | race(slow, tweets(data, 300))
    print_race(rates)

    # Positive against negative, since DistilBERT has no third class.
    test = Random(0).sample([row for row in labelled(data, "tweeteval/test") if row.label != NEUTRAL], 1_000)
    texts, truth = [row.text for row in test], np.array([row.label for row in test])
    scores = {name: evaluate(analyzer, test) for name, analyzer in analyzers.items()}
    scores |= {name: measure(truth, predict(texts)) for name, predict in (others | slow).items()}
    recalls = {name: own["average_recall"] for name, own in scores.items()}
    table(("tool", "average recall, two classes"), recalls.items())
    with drawing("accuracy-and-speed", (6, 3.6)) as figure:
        axes = figure.subplots()
        for name, recall in recalls.items():
            point = (rates[name], recall)
            short_name = name.split()[1] if name in analyzers else name.partition(",")[0]
            axes.semilogx(*point, "o", color="C1" if name in analyzers else "C0")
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

    model, posts = moodwire.load().router.first, Random(0).sample(labelled(data, "airline/test", whole=True), 3_000)
    examples = read_examples(model, [post.text for post in posts], [None] * len(posts))
    features = hstack([examples.ngrams, csr_array(examples.dense)], format="csr")
    truth = np.array([post.label for post in posts])
    lines = []

    def record(name, work):
        predicted = []
        seconds = cpu_seconds(lambda: predicted.extend(work()))
        lines.append((name, round(len(truth) / seconds), float((np.array(predicted) == truth).mean())))

    def ours():
        ftrl = Ftrl(rate_ceilings(model.ngram_shares, examples.dense.shape[1]), len(CLASSES), RULE)
        return ftrl.learn(features, examples.logits, np.eye(len(CLASSES))[truth], np.ones(len(truth))).argmax(1)

    def as_dict(row):
        entries = slice(features.indptr[row], features.indptr[row + 1])
        own = zip(features.indices[entries].tolist(), features.data[entries].tolist(), strict=True)
        return dict(own) | dict(zip(CLASSES, examples.logits[row].tolist(), strict=True))

    dicts = [as_dict(row) for row in range(len(truth))]

    def rivers(alpha):
        learner = linear_model.SoftmaxRegression(optim.FTRLProximal(alpha=alpha, l1=RULE.l1, l2=RULE.l2))
        for row, label in zip(dicts, truth.tolist(), strict=True):
            yield learner.predict_one(row)
            learner.learn_one(row, label)

    ours()  # compiles
    record("moodwire's FTRL-Adamdelta", ours)
    for alpha in (0.05, 0.2):
        record(f"River's FTRL, alpha {alpha}", lambda: rivers(alpha))

    learner, started = HeadLearner(model), time.process_time()
    learner.learn([Label("", *post, fair=True) for post in posts])
    accuracy = learner.head().progress.accuracy
    rate = round(len(truth) / (time.process_time() - started))
    lines.append(("moodwire from raw text, in three passes", rate, accuracy))
    table(("learner", "labels a CPU-second", "accuracy"), lines)
