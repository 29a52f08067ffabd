"""The FTRL-Adamdelta paper's experiments on IMDb: logistic regression over 100-d PV-DM Doc2vec."""

import time
from functools import cache

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from gensim.parsing.preprocessing import STOPWORDS, strip_tags
from gensim.utils import simple_preprocess
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support

from experiments.common import drawing, rows, table
from experiments.papers.optimisers import ADADELTA, ADAMDELTA, NAMES, PRINTED_FTRL, fresh, learn_online
from moodwire.learning.ftrl import WEIGHT, Ftrl, Rule

TABLE_2 = Rule(rho1=0.9, rho2=0.99, rho3=0.99, epsilon=1e-8)
ALGORITHM_1 = Rule(rho1=0.9, rho2=0.999, rho3=0.95, epsilon=1e-8)
_RATE = 0.01
_SHUFFLES = 20
_CHOICES = (0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)


@cache
def doc2vec(data):
    """Training vectors and labels, then test ones. As in the paper, Doc2vec reads all the texts, without labels."""
    train, test = rows(data, "imdb/train"), rows(data, "imdb/test")
    words = (simple_preprocess(strip_tags(review["text"])) for review in (*train, *test))
    documents = [TaggedDocument([w for w in own if w not in STOPWORDS], [tag]) for tag, own in enumerate(words)]
    model = Doc2Vec(documents, dm=1, vector_size=100, window=10, negative=5, sample=1e-4, epochs=12, workers=1, seed=0)
    features = np.column_stack([model.dv.vectors, np.ones(len(documents))])
    labels = np.array([review["label"] == "positive" for review in (*train, *test)], float)
    return features[: len(train)], labels[: len(train)], features[len(train) :], labels[len(train) :]


def one_at_a_time(kind, rule):
    def start(width):
        state = fresh(np.zeros(width))

        def learn(features, labels):
            learn_online(kind, state, features, labels, _RATE, rule)
            return state[:, WEIGHT]

        return learn

    return start


def product_ftrl(rule, ceiling):
    def start(width):
        ftrl = Ftrl(np.full(width, ceiling), 2, rule, np.float64)

        def learn(features, labels):
            targets = np.column_stack([1 - labels, labels])
            ftrl.learn(csr_array(features), np.zeros_like(targets), targets, np.ones(len(labels)))
            return ftrl.weights() @ (-1, 1)

        return learn

    return start


def batch_descent(rate, train, truth):
    def start(width):
        weights = np.zeros(width)

        def learn(iterations, _):
            for _ in iterations:
                weights[:] -= rate * (expit(train @ weights) - truth) @ train / len(truth)
            return weights

        return learn

    return start


def scores(weights, features, truth):
    predicted = features @ weights > 0
    precision, recall, f1, _ = precision_recall_fscore_support(truth, predicted, average="binary", zero_division=0)
    return (predicted == truth).mean(), precision, recall, f1


def curve(start, sets, stops, shuffles=_SHUFFLES):
    """[shuffle, stop, (accuracy, precision, recall, F1, CPU milliseconds so far)]."""
    train, truth, test, test_truth = sets
    start(train.shape[1])(train[:1], truth[:1])  # compiles
    measured = np.zeros((shuffles, len(stops), 5))
    for seed in range(shuffles):
        order, learn, spent = np.random.default_rng(seed).permutation(len(train)), start(train.shape[1]), 0.0
        for place, part in enumerate(np.split(order, stops)[:-1]):
            features, labels, began = train[part], truth[part], time.process_time()
            weights = learn(features, labels)
            spent += time.process_time() - began
            measured[seed, place] = (*scores(weights, test, test_truth), 1e3 * spent)
    return measured


def draw(name, curves, xlabel):
    with drawing(name, (11, 4)) as figure:
        accuracy, times = figure.subplots(1, 2)
        for label, (stops, measured) in curves.items():
            accuracy.plot(stops, measured[..., 0].mean(0), label=label)
            times.plot(stops, np.median(measured[..., 4], 0))
        accuracy.set(xlabel=xlabel, ylabel="test accuracy")
        times.set(xlabel=xlabel, ylabel="CPU milliseconds")
        accuracy.legend(frameon=False, fontsize="small")


def optimisers(data):
    stops, curves = np.arange(100, 7_101, 250), {}
    roomy = TABLE_2._replace(epsilon=1e-4)  # the paper gives this to Adadelta alone, to help it start
    runs = {name: (kind, roomy if kind == ADADELTA else TABLE_2) for kind, name in enumerate(NAMES)}
    for name, (kind, rule) in (runs | {"Adamdelta, ε = 1e-4": (ADAMDELTA, roomy)}).items():
        curves[name] = stops, curve(one_at_a_time(kind, rule), doc2vec(data), stops)
    table(
        ("optimiser", "accuracy at 1,100", "at 3,600", "at 7,100", "its deviation", "CPU ms"),
        (
            (name, *m[:, [4, 14, -1], 0].mean(0), m[:, -1, 0].std(), f"{np.median(m[:, -1, 4]):.1f}")
            for name, (_, m) in curves.items()
        ),
    )
    draw("optimisers", curves, "iterations, a review each")


def online_and_offline(data):
    sets = train, truth, test, test_truth = doc2vec(data)
    stops, epochs = np.arange(100, 6_101, 300), np.arange(20, 141, 10)

    def best(system, stop):
        """The paper gives no rate for these, so each takes the one that suits the training set."""
        return max(_CHOICES, key=lambda c: curve(system(c), (train, truth) * 2, [stop], 3)[..., 0].mean())

    alpha = best(lambda choice: product_ftrl(Rule(adamdelta=False), choice), stops[-1])
    cap = best(lambda choice: product_ftrl(Rule(), choice), stops[-1])
    rate = best(lambda choice: batch_descent(choice, train, truth), epochs[-1])
    systems = {
        f"FTRL-Adagrad, α = {alpha}": product_ftrl(Rule(adamdelta=False), alpha),
        "FTRL-Adamdelta as printed, Algorithm 1's constants": one_at_a_time(PRINTED_FTRL, ALGORITHM_1),
        "FTRL-Adamdelta as printed, Table 2's constants": one_at_a_time(PRINTED_FTRL, TABLE_2),
        "FTRL-Adamdelta as corrected, no cap on the rate": product_ftrl(Rule(), np.inf),
        f"FTRL-Adamdelta as corrected, rate capped at {cap}": product_ftrl(Rule(), cap),
    }
    curves = {name: (stops, curve(start, sets, stops)) for name, start in systems.items()}
    offline = {
        f"offline LR, batch descent at {rate}": (epochs, curve(batch_descent(rate, train, truth), sets, epochs, 3))
    }
    lines = [
        (name, *m[:, -1, :4].mean(0), f"{np.median(m[:, -1, 4]):.0f}") for name, (_, m) in (offline | curves).items()
    ]
    began = time.process_time()
    solved = LogisticRegression(fit_intercept=False, max_iter=1_000).fit(train, truth).coef_[0]
    spent = f"{1e3 * (time.process_time() - began):.0f}"
    lines.append(("offline LR, scikit-learn's L-BFGS", *scores(solved, test, test_truth), spent))
    table(("system", "accuracy", "precision", "recall", "F1", "CPU ms"), lines)
    draw("ftrl-online", curves, "iterations, a review each")
    draw("ftrl-offline", offline, "iterations, 25,000 reviews each")
