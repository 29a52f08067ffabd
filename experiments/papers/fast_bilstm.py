"""FAST-BiLSTM on Chinese reviews, made of the product's own n-gram model, BiLSTM and stacker."""

import time
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import accuracy_score, f1_score, recall_score
from sklearn.model_selection import StratifiedKFold, train_test_split
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier

from experiments.common import drawing, labelled, table
from experiments.papers.baselines import CnnLstm, Lstm, Words, class_loss, fit, outputs
from moodwire.arrays import offsets_of, ragged_indices
from moodwire.models.bilstm.subwords import SubwordEncoder
from moodwire.posts.labels import NEGATIVE, POSITIVE
from moodwire.text.lexicon import Lexicon
from moodwire.training import initial_embeddings, words
from moodwire.training.examples import Example, encode, smoothed
from moodwire.training.fusion import fit_ngrams, fit_stacker
from moodwire.training.network import TopicAttentionLSTM
from moodwire.training.settings import NetworkSize, Schedule
from moodwire.training.student import fit_network, predict

SETS = ("zh-hotel", "zh-waimai")
SWEEPS = {
    "min_count": (2, 3, 4, 5, 6, 7, 8),
    "dimension": (16, 32, 64, 128),
    "epochs": (2, 5, 20, 40, 70, 90),
    "hidden": (25, 50, 100, 200),
}
_LONGEST = 150  # words that an LSTM reads
_SCHEDULE = Schedule(epochs=3, batch=64, rate=3e-3, embedding_dropout=0.3, keep_best=False)


class Settings(NamedTuple):
    """The paper's choices, but for fastText's epochs: the sweep shows what its 70 do."""

    min_count: int = 5
    dimension: int = 64
    epochs: int = 5
    hidden: int = 100
    word2vec_start: bool = False


class Reviews:
    """A set's distinct reviews, a fifth of them kept for the test."""

    def __init__(self, data, name):
        self.rows = list({row.text: row for row in labelled(data, f"{name}/all") if row.text.strip()}.values())
        self.positive = np.array([row.label == POSITIVE for row in self.rows])
        everything = np.arange(len(self.rows))
        self.train, self.test = train_test_split(everything, test_size=0.2, stratify=self.positive, random_state=0)
        self.counts = words.count_words([self.rows[row].text for row in self.train], "zh")
        self.sentences = words.cleaned_sentences([row.text for row in self.rows], self.counts, "zh")
        known, began = [self.sentences[row] for row in self.train], time.process_time()
        self.word2vec = words.train_word2vec(known, workers=1)
        self.word2vec_seconds = time.process_time() - began
        self.lexicon = Lexicon(words.build_vocabulary(known, self.counts, self.word2vec, "zh"))

    def scores(self, predicted):
        truth = self.positive[self.test]
        return tuple(float(measure(truth, predicted)) for measure in (accuracy_score, recall_score, f1_score))


reviews_of = cache(Reviews)


def _part(encoded, rows):
    """These examples, each cut to the words that an LSTM reads."""
    places, offsets = ragged_indices(offsets_of(encoded.lengths), rows)
    lengths = encoded.lengths[rows]
    is_read = np.arange(len(places)) - offsets[:-1].repeat(lengths) < _LONGEST
    by_example = ("ngrams", "targeted", "targets", "emotions", "weights", "chances")
    chosen = {name: getattr(encoded, name)[rows] for name in by_example}
    return replace(encoded, marked=encoded.marked[places[is_read]], lengths=np.minimum(lengths, _LONGEST), **chosen)


def _encoded(reviews, min_count):
    """Whole words, as in the paper, without the words and n-grams that training meets too seldom."""
    common = [word for word, count in reviews.counts.items() if count >= min_count]
    pieces = ["<padding>", "<unknown>", *common]
    encoder = SubwordEncoder(reviews.lexicon, pieces, {})
    encoded = encode([Example(row.text, None, smoothed(row.label)) for row in reviews.rows], encoder)
    if len(encoded) != len(reviews.rows):
        raise ValueError("a review has no token, so the rows are out of step")
    seen = np.bincount(encoded.ngrams[reviews.train].indices, minlength=encoded.ngrams.shape[1])
    encoded.ngrams.data[seen[encoded.ngrams.indices] < min_count] = 0
    encoded.ngrams.eliminate_zeros()
    return pieces, encoded


def fast_bilstm(reviews, settings, folds=5):
    """Test predictions and CPU seconds of fastText, the BiLSTM and their stack; a half's folds are averaged."""
    pieces, encoded = _encoded(reviews, settings.min_count)
    splits = StratifiedKFold(5, shuffle=True, random_state=0).split(reviews.train, reviews.positive[reviews.train])
    held_rows, held_logits, test_logits, seconds = [], [], [], np.zeros(2)
    for learnt, held in list(splits)[:folds]:
        torch.manual_seed(0)
        train, asked = (
            _part(encoded, reviews.train[learnt]),
            _part(encoded, np.append(reviews.train[held], reviews.test)),
        )
        began = time.process_time()
        vectors, ngram_weights = fit_ngrams(train, settings.epochs, settings.dimension)
        between = time.process_time()
        if settings.word2vec_start:
            known = initial_embeddings.from_word2vec(pieces, reviews.word2vec)
        else:
            known = initial_embeddings.from_ngrams(pieces, vectors)
        network = TopicAttentionLSTM(len(known), NetworkSize(known.shape[1], settings.hidden))
        network.embedding.weight.data[:] = torch.from_numpy(0.3 * known)
        fit_network(network, known, train, asked, _SCHEDULE)
        logits = np.stack([asked.ngrams @ ngram_weights, predict(network, asked)[0]])
        seconds += (between - began, time.process_time() - between)
        held_rows.append(reviews.train[held])
        held_logits.append(logits[:, : len(held)])
        test_logits.append(logits[:, len(held) :])
    ngram, bilstm = np.concatenate(held_logits, 1)
    mix, bias = fit_stacker([bilstm, ngram], _part(encoded, np.concatenate(held_rows)), np.array([NEGATIVE, POSITIVE]))
    ngram, bilstm = np.mean(test_logits, 0)
    stacked = mix[0, 0] * bilstm + mix[0, 1] * ngram + bias[0]
    predictions = [logits[:, POSITIVE] > logits[:, NEGATIVE] for logits in (ngram, bilstm, stacked)]
    return predictions, (*seconds, seconds.sum())


def _baselines(reviews):
    """Each one's name, and a function that trains it and gives its test predictions."""
    train, test, truth, word2vec = reviews.train, reviews.test, reviews.positive[reviews.train], reviews.word2vec
    means = np.array([word2vec.get_mean_vector(sentence or ["。"]) for sentence in reviews.sentences])
    for name, classifier in (
        ("Gaussian naive Bayes", GaussianNB()),
        ("random forest", RandomForestClassifier(random_state=0)),
        ("KNN", KNeighborsClassifier(15, metric="cosine")),
    ):
        yield f"{name}, mean Word2vec", lambda c=classifier: c.fit(means[train], truth).predict(means[test])

    learnt, asked = ([reviews.sentences[row] for row in rows] for rows in (train, test))
    numbering = Words(learnt, word2vec=word2vec)

    def network(kind):
        torch.manual_seed(0)
        fitted = fit(kind(numbering.embedding(), 100), [numbering(learnt, _LONGEST)], class_loss(truth), 4, 3e-3)
        return outputs(fitted, [numbering(asked, _LONGEST)]).argmax(1) == 1

    yield "LSTM, Word2vec start", lambda: network(Lstm)
    yield "CNN-LSTM, Word2vec start", lambda: network(CnnLstm)
    tf_idf = TfidfVectorizer(analyzer=list, min_df=2)
    yield (
        "multinomial naive Bayes, TF-IDF",
        lambda: MultinomialNB(alpha=0.1).fit(tf_idf.fit_transform(learnt), truth).predict(tf_idf.transform(asked)),
    )


def comparison(data):
    for name in SETS:
        reviews, lines = reviews_of(data, name), []
        halves = ("fastText, words and pairs", "BiLSTM, fastText start", "FAST-BiLSTM, fastText start")
        lines += zip(halves, *fast_bilstm(reviews, Settings()), strict=True)
        predictions, seconds = fast_bilstm(reviews, Settings(word2vec_start=True))
        lines += zip(
            ("BiLSTM, Word2vec start", "FAST-BiLSTM, Word2vec start"), predictions[1:], seconds[1:], strict=True
        )
        for system, run in _baselines(reviews):
            began = time.process_time()
            lines.append((system, run(), time.process_time() - began))
        print(
            f"\n{name}: {len(reviews.test):,} test reviews. Word2vec adds {reviews.word2vec_seconds:.0f} s where used."
        )
        table(
            ("system", "accuracy", "recall", "F1", "CPU s"),
            ((system, *reviews.scores(predicted), f"{seconds:.1f}") for system, predicted, seconds in lines),
        )


def sweeps(data):
    """One setting at a time, each on the first fold alone."""
    reviews = reviews_of(data, "zh-waimai")
    run = cache(lambda settings: [reviews.scores(own) for own in fast_bilstm(reviews, settings, folds=1)[0]])
    with drawing("fast-bilstm-sweeps", (13, 3.4)) as figure:
        for axes, (name, values) in zip(figure.subplots(1, 4, sharey=True), SWEEPS.items(), strict=True):
            measured = np.array([run(Settings()._replace(**{name: value})) for value in values])
            table(
                (name, "fastText accuracy", "BiLSTM accuracy", "FAST-BiLSTM accuracy", "recall", "F1"),
                ((value, own[0, 0], own[1, 0], *own[2]) for value, own in zip(values, measured, strict=True)),
            )
            axes.plot(list(map(str, values)), measured[..., 0], "o-", label=["fastText", "BiLSTM", "FAST-BiLSTM"])
            axes.set(xlabel=name.replace("_", " "))
        figure.axes[0].set(ylabel="accuracy on zh-waimai")
        figure.axes[0].legend(frameon=False)
