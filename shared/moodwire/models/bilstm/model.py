"""A narrow BiLSTM and an n-gram model read every post, and a wide BiLSTM those that they are unsure of."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from safetensors.numpy import load_file

from moodwire.arrays import Bools, Floats, Ints, offsets_of, softmax
from moodwire.models.bilstm.network import Network
from moodwire.models.bilstm.word_files import read_encoder
from moodwire.models.card import Card
from moodwire.models.effort import Effort
from moodwire.models.interface import Evidence, Inputs
from moodwire.models.ngrams import hashed_ngrams
from moodwire.text.words import Words

# The second verdict takes over gradually, across this much of probability under the threshold. With a sharp
# switch, the last bit of a float, which can differ with the batch, could choose between two results.
_HANDOVER = 0.01


@dataclass
class Fusion:
    """The n-gram model and the stackers. Stacker rows are for whole posts, then for targets."""

    ngram_weights: Floats  # [bucket, class]
    ngram_shares: Floats  # [bucket]: of the training posts that have it
    mix: Floats  # [2, (narrow BiLSTM, n-grams)]
    bias: Floats  # [2, class]; a class that the model lacks has a bias far below zero
    # Empty if there is no wide network:
    wide_mix: Floats = field(default_factory=lambda: np.zeros(0))  # [2, (wide BiLSTM, narrow BiLSTM, n-grams)]
    wide_bias: Floats = field(default_factory=lambda: np.zeros(0))


class BiLstm:
    def __init__(self, card: Card, effort: Effort) -> None:
        self.card = card
        self.encoder = read_encoder(card.folder, card.languages[0])
        self.lexicon = self.encoder.lexicon
        arrays = load_file(card.folder / "fusion.safetensors")
        self.fusion = Fusion(**{name: array.astype(np.float32) for name, array in arrays.items()})
        self.ngram_shares = self.fusion.ngram_shares
        self.network = Network(card.folder / "network.onnx", card.settings["window"])
        self._threshold: float = card.settings.get("thresholds", {}).get(effort, 0)
        self._wide = Network(card.folder / "wide.onnx", card.settings["window"]) if self._threshold else None

    def encode(self, words: Words, in_target: Bools) -> Inputs:
        return self.encoder.encode(words, in_target)

    def read(self, inputs: Inputs) -> Evidence:
        """States and emotions are always the narrow network's, so they mean the same at every effort."""
        marked, lengths, fusion = inputs["marked"], inputs["lengths"], self.fusion
        offsets = offsets_of(lengths)
        targeted = has_target(marked, offsets)
        narrow = self.network(marked, offsets[:-1], lengths)
        ngrams = hashed_ngrams(inputs["word_hashes"], offsets_of(inputs["word_counts"]))
        ngram_logits = ngrams.times(fusion.ngram_weights)
        logits = stacked((narrow.logits, ngram_logits), fusion.mix, fusion.bias, targeted)

        if self._wide:
            doubt = self._threshold - softmax(logits).max(1)
            unsure = np.flatnonzero(doubt > 0)
            wide = self._wide(marked, offsets[unsure], lengths[unsure])
            parts = (wide.logits, narrow.logits[unsure], ngram_logits[unsure])
            second_logits = stacked(parts, fusion.wide_mix, fusion.wide_bias, targeted[unsure])
            share = np.minimum(doubt[unsure] / _HANDOVER, 1)[:, None]
            logits[unsure] += share * (second_logits - logits[unsure])
        return Evidence(logits, narrow.states, inputs["vectors"], ngrams, narrow.emotions)


def stacked(parts: Sequence[Floats], mix: Floats, bias: Floats, targeted: Bools) -> Floats:
    """The weighted sum of several models' logits."""
    rows = targeted.astype(np.intp)
    logits: Floats = bias[rows]
    for weights, part in zip(mix.T, parts, strict=True):
        logits += weights[rows, None] * part
    return logits


def has_target(marked: Ints, offsets: Ints) -> Bools:
    """For each reading, whether any of its subwords spells a target."""
    marks_before = np.flatnonzero(marked & 1).searchsorted(offsets)
    found: Bools = marks_before[1:] > marks_before[:-1]
    return found
