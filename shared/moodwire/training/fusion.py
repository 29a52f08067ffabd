"""FAST-BiLSTM's other half: a fastText-style n-gram model, and the stacker that joins the two."""

import numpy as np
import torch
from scipy.optimize import minimize
from torch import nn

from moodwire.arrays import Floats, Ints, softmax
from moodwire.models.ngrams import BUCKETS
from moodwire.posts.labels import CLASSES
from moodwire.training.examples import Encoded
from moodwire.training.runtime import progress
from moodwire.training.student import weighted_loss

_LEAST_STEPS = 600
_ABSENT_CLASS_BIAS = -1e4
_TRUST_IN_BILSTM_ALONE = 3.0  # as strong as this many examples, so that a tiny validation set is safe


def fit_ngrams(train: Encoded, epochs: int = 2, width: int = 16) -> tuple[Floats, Floats]:
    """The supervised n-gram vectors, and the same folded through the output layer: a logit a class."""
    rng = np.random.default_rng(0)
    bag = nn.EmbeddingBag(BUCKETS, width, mode="sum", sparse=True, include_last_offset=True)
    nn.init.zeros_(bag.weight)
    output = nn.Linear(width, len(CLASSES), bias=False)
    optimisers = [torch.optim.SparseAdam(list(bag.parameters())), torch.optim.Adam(output.parameters())]
    # It cannot see a target, so it learns from whole posts if there are enough.
    rows = np.flatnonzero(~train.targeted) if train.targeted.mean() < 0.9 else np.arange(len(train))
    order = np.concatenate([rng.permutation(rows) for _ in range(epochs)])
    batches = np.array_split(order, min(len(order), max(len(order) // 512, _LEAST_STEPS)))
    for step, batch in enumerate(progress(batches, "N-grams")):
        ngrams = train.ngrams[batch]
        indices, offsets = (torch.from_numpy(array.astype(np.int64)) for array in (ngrams.indices, ngrams.indptr))
        logits = output(bag(indices, offsets, torch.from_numpy(ngrams.data)))
        torch.autograd.backward(weighted_loss(logits, train, batch))
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = 0.01 * (1 - step / len(batches))
            optimiser.step()
            optimiser.zero_grad()
    with torch.no_grad():
        return bag.weight.detach().numpy(), output(bag.weight).numpy()


def ngram_shares(train: Encoded) -> Floats:
    drawn = np.repeat(train.chances, np.diff(train.ngrams.indptr))
    shares: Floats = np.bincount(train.ngrams.indices, drawn, BUCKETS) / train.chances.sum()
    return shares


def fit_stacker(bilstm: Floats, ngram: Floats, held_out: Encoded, classes: Ints) -> tuple[Floats, Floats]:
    """Each model's weight and each class's bias, for whole posts and for targets.

    Fitting by log loss on held-out data is also what calibrates the probabilities.
    """
    absent = np.where(np.isin(np.arange(len(CLASSES)), classes), 0, _ABSENT_CLASS_BIAS)
    start = np.array([1.0, *[0.0] * (1 + len(CLASSES))])

    def loss(parameters: Floats, rows: Ints) -> float:
        logits = parameters[0] * bilstm[rows] + parameters[1] * ngram[rows] + parameters[2:] + absent
        chances = softmax(logits)[np.arange(len(rows)), held_out.targets[rows].argmax(1)]
        penalty = _TRUST_IN_BILSTM_ALONE * ((parameters - start) ** 2).sum()
        return float(penalty - held_out.weights[rows] @ np.log(chances + 1e-12))

    kinds = [np.flatnonzero(held_out.targeted == targeted) for targeted in (False, True)]
    everything = np.arange(len(held_out))
    fitted = np.array([minimize(loss, start, (rows if len(rows) else everything,)).x for rows in kinds])
    return fitted[:, :2].astype(np.float32), (fitted[:, 2:] + absent).astype(np.float32)
