"""FAST-BiLSTM's other half: a fastText-style n-gram model, and the stacker that joins the two."""

from collections.abc import Sequence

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
_TRUST_IN_FIRST_ALONE = 3.0  # as strong as this many examples, so that a tiny validation set is safe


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
        weights = torch.from_numpy(train.weights[batch] * train.chances[batch])
        torch.autograd.backward(weighted_loss(logits, torch.from_numpy(train.targets[batch]), weights))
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


def fit_stacker(parts: Sequence[Floats], held_out: Encoded, classes: Ints) -> tuple[Floats, Floats]:
    """The weight of each model's logits in `parts`, and each class's bias: for whole posts, then for targets.

    Fitting by log loss on held-out data is also what calibrates the probabilities.
    """
    absent = np.where(np.isin(np.arange(len(CLASSES)), classes), 0, _ABSENT_CLASS_BIAS)
    all_logits, truth = np.stack(parts, 2), held_out.targets.argmax(1)
    first_alone = np.zeros(len(parts) + len(CLASSES))
    first_alone[0] = 1

    def loss(parameters: Floats, rows: Ints) -> float:
        mix, bias = np.split(parameters, [len(parts)])
        chances = softmax(all_logits[rows] @ mix + bias + absent)[np.arange(len(rows)), truth[rows]]
        penalty = _TRUST_IN_FIRST_ALONE * ((parameters - first_alone) ** 2).sum()
        return float(penalty - held_out.weights[rows] @ np.log(chances + 1e-12))

    kinds = [np.flatnonzero(held_out.targeted == targeted) for targeted in (False, True)]
    everything = np.arange(len(held_out))
    fitted = np.array([minimize(loss, first_alone, (rows if len(rows) else everything,)).x for rows in kinds])
    mix, bias = np.split(fitted, [len(parts)], axis=1)
    return mix.astype(np.float32), (bias + absent).astype(np.float32)
