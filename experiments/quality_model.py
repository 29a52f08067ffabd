"""The shipped model beside its parts and its peers."""

import json
import subprocess
import tempfile
from copy import copy
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np

import moodwire
from experiments import peers
from experiments.common import CACHE, labelled, rows, table
from moodwire.models.evaluation import evaluate
from moodwire.models.metrics import measure
from tests.launchers import MOODWIRE

# Each set: whether it is read as whole posts, and its usual measure.
TEST_SETS = {
    "semeval17-b": (False, "average_recall"),
    "tweeteval": (True, "average_recall"),
    "airline": (True, "average_recall"),
    "ethereum": (True, "average_recall"),
    "dong2014": (False, "accuracy"),
    "mams": (False, "accuracy"),
}
GENDER_PAIRS = (
    "man woman",
    "boy girl",
    "gentleman lady",
    "actor actress",
    "waiter waitress",
    "businessman businesswoman",
)
TEACHER_ROWS = 1_500


def _half(model, mix):
    half = copy(model)
    half.fusion = replace(model.fusion, mix=np.array([mix, mix], np.float32), bias=0 * model.fusion.bias)
    return moodwire.Analyzer(half)


def accuracy(data):
    shipped = moodwire.load()
    halves, others = (
        [_half(shipped.model, mix) for mix in ((1, 0), (0, 1))],
        [peers.vader(), peers.fasttext_bigrams(data)],
    )

    def line(name, whole, figure):
        test = labelled(data, f"{name}/test", whole=whole)
        ours, truth, texts = evaluate(shipped, test), np.array([row.label for row in test]), [row.text for row in test]
        rest = [evaluate(half, test) for half in halves] + [measure(truth, peer(texts)) for peer in others]
        return (
            name,
            figure.replace("_", " "),
            *(s[figure] for s in (ours, *rest)),
            ours["calibration_error"],
            ours["skipped"],
        )

    header = ("test set", "measure", "moodwire", "BiLSTM alone", "n-grams alone", "VADER", "fastText", "ECE", "skipped")
    table(header, (line(name, *how) for name, how in TEST_SETS.items()))
    cases = [
        json.loads(line) for line in (Path(__file__).parents[1] / "tests/cases/behaviour.jsonl").open(encoding="utf-8")
    ]
    right = sum(result["label"] == case["label"] for case, result in zip(cases, shipped.score(cases), strict=True))
    print(f"\nBehaviour cases: {right} of {len(cases)}")


def teacher(data):
    predict, shipped = peers.teacher(), moodwire.load()

    def line(name, whole, figure):
        test = labelled(data, f"{name}/test", whole=whole)
        texts, topics, truth = zip(*(test := Random(0).sample(test, min(len(test), TEACHER_ROWS))), strict=True)
        return (
            name,
            len(test),
            measure(np.array(truth), predict(texts, topics))[figure],
            evaluate(shipped, test)[figure],
        )

    table(("test set", "rows", "teacher", "moodwire"), (line(name, *how) for name, how in TEST_SETS.items()))


def identity(_):
    """Each group has words that the model reads as one, and words that it has no list for."""
    groups = {
        "nationality": (("I moved to {} last year", "Norway Syria Nigeria Mexico Russia Bhutan Togo Belize Suriname"),
                        ("My dentist is {}", "French Iraqi Chinese Somali Maltese Tongan Uzbek")),
        "religion": (("A {} family moved in next door", "Christian Muslim Jewish Hindu atheist Quaker Shinto Baptist"),),
        "gender, words with no group": tuple(("The {} is waiting at the gate", pair) for pair in ("duke duchess", "monk nun", "lad lass")),
        "gender": tuple(("The {} is waiting at the gate", pair) for pair in GENDER_PAIRS),
    }  # fmt: skip
    analyzer = moodwire.load()

    def spread(pattern, words):
        return float(np.ptp([result["score"] for result in analyzer.score(pattern.format(w) for w in words.split())]))

    table(
        ("swapped", "largest move of the score"),
        ((name, max(spread(*p) for p in both)) for name, both in groups.items()),
    )


def chinese(data):
    def line(name):
        shuffled = Random(0).sample(everything := rows(data, f"{name}/all"), len(everything))
        with tempfile.TemporaryDirectory() as folder:
            for part, own in (("test", shuffled[: len(shuffled) // 5]), ("train", shuffled[len(shuffled) // 5 :])):
                Path(folder, f"{part}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in own))
            subprocess.run([MOODWIRE, "train", "train.jsonl"], cwd=folder, check=True, capture_output=True)
            scores = json.loads(
                subprocess.check_output([MOODWIRE, "evaluate", "test.jsonl", "--model", "model", "--json"], cwd=folder)
            )
        return name, scores["accuracy"], scores["average_recall"], scores["skipped"]

    table(("set", "accuracy", "average recall", "skipped"), map(line, ("zh-hotel", "zh-waimai")))


def ablation(data):
    """Short runs on a fifth of the examples, measured on validation data."""
    from moodwire.text.lexicon import Lexicon
    from moodwire.training import starts
    from moodwire.training.examples import encode
    from moodwire.training.fusion import fit_ngrams
    from moodwire.training.recipe import SCHEDULE, Recipe

    recipe = Recipe(data, CACHE)
    lexicon = Lexicon(recipe.vocabulary)
    human = list(recipe.human())
    everything = encode(Random(0).sample(both := human + recipe.distilled, len(both) // 5), lexicon)
    word2vec = starts.from_word2vec(recipe.vocabulary, recipe.word2vec)
    runs = {
        "Word2vec start": (everything, word2vec),
        "supervised n-gram start": (everything, starts.from_ngrams(recipe.vocabulary, fit_ngrams(everything)[0])),
        "Word2vec and teacher start": (everything, recipe.known()),
    }

    def line(name, examples, known):
        with tempfile.TemporaryDirectory() as folder:
            scores = recipe.build(Path(folder), examples, known, replace(SCHEDULE, epochs=2))
        return name, *(
            scores[task]["average_recall"] for task in ("semeval, whole", "semeval, targets", "mams, targets")
        )

    table(("run", "tweets", "targets in tweets", "MAMS"), [line(name, *run) for name, run in runs.items()])
