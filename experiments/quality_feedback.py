"""The feedback head, always measured on rows that it has not learnt from."""

from random import Random

import moodwire
from experiments.common import labelled, table
from moodwire.learning.labels import Label
from moodwire.learning.learner import RULE, HeadLearner
from moodwire.models.evaluation import evaluate
from moodwire.posts.labels import Labelled
from moodwire.posts.labels import CLASSES, NEGATIVE, POSITIVE


def taught(model, examples, rule=RULE):
    analyzer, learner = moodwire.Analyzer(model), HeadLearner(model, rule)
    learner.learn([Label("", *example) for example in examples])
    analyzer.scorer.head = learner.head()
    return analyzer


def split(data, name, count):
    distinct = list({row.text: row for row in labelled(data, name, whole=True)}.values())
    Random(0).shuffle(distinct)
    return distinct[:count], distinct[count:]


def mistakes(analyzer, examples, count=300):
    results = analyzer.score(row.text for row in examples)
    return [row for row, result in zip(examples, results, strict=True) if result["label"] != CLASSES[row.label]][:count]


def adaptation(
    data, sets=(("airline/test", 2_000), ("pyfin-stock-tweets/test", 6_000), ("financial-news-tweets/train", 2_000))
):
    frozen, lines = moodwire.load(), []
    for name, count in sets:
        train, test = split(data, name, count)
        trials = {
            "none": frozen,
            f"{count:,}": taught(frozen.model, train),
            f"{count:,}, Adagrad rate": taught(frozen.model, train, RULE._replace(adamdelta=False)),
            "300 mistakes only": taught(frozen.model, mistakes(frozen, train)),
        }
        for labels, analyzer in trials.items():
            scores = evaluate(analyzer, test)
            lines.append(
                (name, labels, analyzer.scorer.version.partition("+")[2], scores["accuracy"], scores["average_recall"])
            )
    table(("set", "labels", "learnt", "accuracy", "average recall"), lines)


def safety(data, general="tweeteval/test", domain="airline/test"):
    frozen, rng = moodwire.load(), Random(0)
    everyday, (good, domain_test) = labelled(data, general), split(data, domain, 2_000)
    texts, things = (
        split(data, "tweeteval/train", 2_000)[0],
        "jacket song sofa lamp bike film desk soup hat park".split(),
    )
    random = [row._replace(label=rng.randrange(3)) for row in texts]
    blanket = [row._replace(label=NEGATIVE) for row in texts]
    slang = [
        Labelled(frame.format(t), None, POSITIVE) for frame in ("that {} is so vrell", "vrell {} today") for t in things
    ]
    trials = {
        "none": [],
        "20 of a slang word": slang,
        "2,000 random": random,
        "2,000 all negative": blanket,
        "2,000 random, then 2,000 good": random + good,
        "2,000 all negative, then 2,000 good": blanket + good,
    }

    def line(name, examples):
        analyzer = taught(frozen.model, examples)
        scores, learnt = evaluate(analyzer, everyday), analyzer.scorer.version.partition("+")[2]
        slang_label = analyzer.score(["the concert was vrell"])[0]["label"]
        return (
            name,
            learnt,
            scores["average_recall"],
            scores["accuracy"],
            evaluate(analyzer, domain_test)["accuracy"],
            slang_label,
        )

    table(
        ("labels", "learnt", f"{general} recall", "accuracy", f"{domain} accuracy", "the slang"),
        (line(*t) for t in trials.items()),
    )
