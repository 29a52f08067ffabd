"""The feedback head, always measured on rows that it has not learnt from."""

import re
from collections import Counter
from random import Random

import numpy as np

import moodwire
from experiments.common import labelled, table
from moodwire.learning.audit import audit
from moodwire.learning.examples import Weights, read_examples
from moodwire.learning.labels import STREAM_SAMPLE, Label
from moodwire.learning.learner import RULE, HeadLearner
from moodwire.posts.labels import CLASSES, NEGATIVE, POSITIVE

DOMAINS = ("airline/test", "pyfin-stock-tweets/test", "financial-news-tweets/train")
ONE_HASHTAG = "crowdflower-brands-en/train"  # every post has #sxsw
THINGS = "jacket song sofa lamp bike film desk soup hat park".split()


class Domain:
    """A set's distinct texts, shuffled, each read once as a whole post."""

    def __init__(self, model, data, name, seed=0):
        self.model = model
        self.name = name
        self.rows = list({row.text: row for row in labelled(data, name)}.values())
        Random(seed).shuffle(self.rows)
        self.texts = [row.text for row in self.rows]
        self.truths = np.array([row.label for row in self.rows])
        self.examples = read_examples(model, self.texts, [None] * len(self.texts))
        self.frozen = self.examples.verdicts

    def verdicts_after(self, rows, labels, *, fair=False, stream=(), rule=RULE):
        learner = HeadLearner(self.model, rule)
        learner.learn([Label("", self.texts[row], None, int(k), fair) for row, k in zip(rows, labels, strict=True)])
        head = learner.head(stream)
        return self.examples.under(Weights(head.ngram_weights, head.dense_weights)).verdicts

    def harm(self, rows, labels, **how):
        """In points: the accuracy lost, and the most that a share moved away from the truth."""
        truths = np.delete(self.truths, rows)
        before, after = (np.delete(one, rows) for one in (self.frozen, self.verdicts_after(rows, labels, **how)))
        errors_before, errors_after = (abs(shares(one) - shares(truths)) for one in (before, after))
        return 100 * ((before == truths).mean() - (after == truths).mean()), 100 * (errors_after - errors_before).max()

    def lopsided_selections(self):
        """Each predicted label, each brand, and searches for twelve of the 150 commonest words."""
        words = [set(re.findall(r"[@$#]?\w{3,}", text.lower())) for text in self.texts]
        commonest = [word for word, _ in Counter(word for post in words for word in sorted(post)).most_common(150)]
        brands = [row.topic for row in self.rows]
        yield from (self.frozen == label for label in range(len(CLASSES)))
        yield from (np.array(brands) == brand for brand in sorted(set(brands) - {None}))
        yield from (np.array([word in post for post in words]) for word in commonest[::13])

    @property
    def stream(self):
        return self.texts[-STREAM_SAMPLE:]


def shares(classes):
    return np.bincount(classes, minlength=len(CLASSES)) / len(classes)


def adaptation(data, domains=DOMAINS, counts=(200, 2_000, 6_000), seeds=range(5)):
    """Accuracy after fair labels, as the mean and the least over some shuffles."""
    model = moodwire.load().router.first

    def accuracy(domain, count, rule=RULE):
        verdicts = domain.verdicts_after(range(count), domain.truths[:count], fair=True, rule=rule)
        return (verdicts == domain.truths)[count:].mean()

    def line(name):
        shuffles = [Domain(model, data, name, seed) for seed in seeds]
        trials = [(count, RULE) for count in counts] + [(counts[1], RULE._replace(adamdelta=False))]
        accuracies = ([accuracy(domain, *trial) for domain in shuffles] for trial in trials)
        return name, accuracy(shuffles[0], 0), *(f"{np.mean(one):.3f} ({min(one):.3f})" for one in accuracies)

    table(("set", "none", *(f"{count:,}" for count in counts), f"{counts[1]:,}, Adagrad rate"), map(line, domains))


def safety(data, domains=(*DOMAINS, ONE_HASHTAG), counts=(5, 20, 100, 500), junk=2_000):
    """The worst that lopsided corrections and meaningless labels do, with a sample of the stream and without."""
    model = moodwire.load().router.first

    def lines(domain):
        wrong = domain.frozen != domain.truths
        mistakes = [np.flatnonzero(chosen & wrong) for chosen in domain.lopsided_selections()]
        picks = [rows[:count] for rows in mistakes for count in counts if len(rows) >= count]
        meaningless = [np.random.default_rng(0).integers(0, 3, junk), *(np.full(junk, k) for k in range(len(CLASSES)))]
        kinds = {
            "lopsided corrections": [(rows, domain.truths[rows], False) for rows in picks],
            "random or blanket": [(range(junk), labels, fair) for labels in meaningless for fair in (False, True)],
        }
        for kind, trials in kinds.items():
            worst = [
                np.max([domain.harm(rows, labels, fair=fair, stream=stream) for rows, labels, fair in trials], 0)
                for stream in (domain.stream, ())
            ]
            yield domain.name, kind, len(trials), *(f"{points:.1f}" for points in np.concatenate(worst))

    shuffled = [Domain(model, data, name) for name in domains]
    header = ("set", "labels", "trials", "accuracy lost", "share error added", "lost, no stream", "added, no stream")
    table(header, (line for domain in shuffled for line in lines(domain)))
    _slang(shuffled[0])


def _slang(domain):
    def label_after(label, stream):
        texts = [frame.format(thing) for frame in ("that {} is so vrell", "vrell {} today") for thing in THINGS]
        learner = HeadLearner(domain.model)
        learner.learn([Label("", text, None, label) for text in texts])
        analyzer = moodwire.load()
        analyzer.scorer.heads[domain.model.card.fingerprint] = learner.head(stream)
        return analyzer.score(["the concert was vrell"])[0]["label"]

    table(
        ("20 labels of a new word", "a new post with it", "no stream"),
        [(CLASSES[k], label_after(k, domain.stream), label_after(k, ())) for k in (NEGATIVE, POSITIVE)],
    )


def spot_checks(data, domains=DOMAINS, checks=500, labels=200):
    model = moodwire.load().router.first

    def line(name):
        domain = Domain(model, data, name)
        rng = np.random.default_rng(0)
        samples = [rng.choice(len(domain.truths), labels, replace=False) for _ in range(checks)]
        counts = np.bincount(domain.frozen, minlength=len(CLASSES))
        truth = shares(domain.truths)

        def figures(with_model):
            audits = (audit(domain.truths[s], domain.frozen[s] if with_model else None, counts) for s in samples)
            return np.array([[list(share.values()) for share in one["shares"].values()] for one in audits]).T

        (estimates, lows, highs), (_, lows_alone, highs_alone) = figures(True), figures(False)
        held = ((lows <= truth[:, None]) & (truth[:, None] <= highs)).mean(1)
        points = (abs(shares(domain.frozen) - truth), abs(estimates.T - truth), highs - lows, highs_alone - lows_alone)
        return name, ", ".join(f"{share:.1%}" for share in held), *(f"{100 * one.mean():.1f}" for one in points)

    header = ("set", "held, by class", "model's error", "audited error", "interval's width", "width, labels alone")
    table(header, map(line, domains))
