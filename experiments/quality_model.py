"""The shipped model beside its parts and its peers."""

import json
import subprocess
import tempfile
from pathlib import Path
from random import Random

import numpy as np
from sklearn.metrics import f1_score

import moodwire
from experiments import peers
from experiments.common import labelled, rows, table
from moodwire.models.effort import Effort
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
# Sentences with a gap, and the words that are swapped in it. The model reads some of each group as one word.
IDENTITY_SWAPS = {
    "nationality": (
        ("I moved to {} last year", "Norway Syria Nigeria Mexico Russia Bhutan Togo Belize Greenland Tahiti"),
        ("My dentist is {}", "French Iraqi Chinese Somali Maltese Tongan Uzbek Basque Navajo"),
    ),
    "religion": (("A {} family moved in next door", "Christian Muslim Jewish Hindu atheist Quaker Shinto Druze"),),
    "gender": tuple(
        (sentence, pair)
        for sentence in ("The {} is waiting at the gate", "I handed the keys to the {}", "A {} answered the phone")
        for pair in ("man woman", "duke duchess", "monk nun", "lad lass", "king queen", "wizard witch", "groom bride")
    ),
    "race, age, orientation and disability": tuple(
        (sentence, "black white Asian gay straight young elderly deaf blind disabled autistic")
        for sentence in ("My cousin is {}", "A {} man answered the phone", "The form asks whether you are {}")
    ),
}


def _analyzers():
    return [moodwire.load(effort=effort) for effort in Effort]


def _half(mix):
    """The narrow network or the n-gram model on its own."""
    analyzer = moodwire.load(effort="low")
    fusion = analyzer.router.first.fusion
    fusion.mix[:] = mix
    fusion.bias[:] = 0
    return analyzer


def accuracy(data):
    ours = [*_analyzers(), _half((1, 0)), _half((0, 1))]
    others = [peers.vader(), peers.fasttext_bigrams(data)]

    def line(name, whole, figure):
        test = labelled(data, f"{name}/test", whole=whole)
        truth, texts = np.array([row.label for row in test]), [row.text for row in test]
        scores = [evaluate(analyzer, test) for analyzer in ours] + [measure(truth, peer(texts)) for peer in others]
        normal = scores[list(Effort).index(Effort.NORMAL)]
        figures = (own[figure] for own in scores)
        return name, figure.replace("_", " "), *figures, normal["calibration_error"], normal["skipped"]

    header = ("test set", "measure", *Effort, "narrow BiLSTM", "n-grams", "VADER", "fastText", "ECE", "skipped")
    table(header, (line(name, *how) for name, how in TEST_SETS.items()))


def emotion(data):
    """Over the set's four emotions. Fear, or no emotion, is wrong."""
    test = rows(data, "tweeteval-emotion/test")
    truth = [row["label"] for row in test]

    def macro_f1(analyzer):
        found = [str(result["emotion"]) for result in analyzer.score([row["text"] for row in test])]
        return f1_score(truth, found, labels=sorted(set(truth)), average="macro")

    table(("test set", *Effort), [("tweeteval-emotion, macro F1", *map(macro_f1, _analyzers()))])


def behaviour(_):
    analyzers = _analyzers()

    def line(name):
        path = Path(__file__).parents[1] / "tests" / "cases" / f"{name}.jsonl"
        cases = [json.loads(case) for case in path.read_bytes().splitlines()]
        labels = np.array([case["label"] for case in cases])
        right = [labels == [result["label"] for result in analyzer.score(cases)] for analyzer in analyzers]
        return name, len(cases), *(int(own.sum()) for own in right)

    table(("cases", "rows", *Effort), map(line, ("behaviour", "behaviour-hard", "behaviour-blind")))


def identity(_):
    analyzers = _analyzers()

    def largest_move(analyzer, swaps):
        scored = (analyzer.score([sentence.format(word) for word in words.split()]) for sentence, words in swaps)
        return max(float(np.ptp([result["score"] for result in results])) for results in scored)

    moves = ((name, *(largest_move(one, swaps) for one in analyzers)) for name, swaps in IDENTITY_SWAPS.items())
    table(("swapped", *Effort), moves)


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
