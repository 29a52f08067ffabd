"""The BiLSTM and the n-gram model, joined by their stacker."""

from dataclasses import dataclass

import numpy as np
from safetensors.numpy import load_file

from moodwire.arrays import Bools, Floats, Ints, offsets_of
from moodwire.models.bilstm.network import Network
from moodwire.models.bilstm.word_files import read_encoder
from moodwire.models.card import Card
from moodwire.models.effort import Effort
from moodwire.models.interface import Evidence, Inputs
from moodwire.models.ngrams import hashed_ngrams
from moodwire.text.words import Words


@dataclass
class Fusion:
    """The n-gram model and its stacker. Stacker rows are for whole posts, then for targets."""

    ngram_weights: Floats  # [bucket, class]
    ngram_shares: Floats  # [bucket]: of the training posts that have it
    mix: Floats  # [2, (BiLSTM, n-grams)]
    bias: Floats  # [2, class]; a class that the model lacks has a bias far below zero


class BiLstm:
    def __init__(self, card: Card, effort: Effort) -> None:
        self.card = card
        self.encoder = read_encoder(card.folder, card.languages[0])
        self.lexicon = self.encoder.lexicon
        self.network = Network((card.folder / "network.onnx").read_bytes(), card.settings["window"])
        arrays = load_file(card.folder / "fusion.safetensors")
        self.fusion = Fusion(**{name: array.astype(np.float32) for name, array in arrays.items()})
        self.ngram_shares = self.fusion.ngram_shares

    def encode(self, words: Words, in_target: Bools) -> Inputs:
        return self.encoder.encode(words, in_target)

    def read(self, inputs: Inputs) -> Evidence:
        offsets = offsets_of(inputs["lengths"])
        network_logits, states = self.network(inputs["marked"], offsets)
        ngrams = hashed_ngrams(inputs["word_hashes"], offsets_of(inputs["word_counts"]))
        ngram_logits = ngrams.times(self.fusion.ngram_weights)

        stacker_rows = has_target(inputs["marked"], offsets).astype(np.intp)
        mix = self.fusion.mix[stacker_rows]
        logits = mix[:, :1] * network_logits + mix[:, 1:] * ngram_logits + self.fusion.bias[stacker_rows]
        return Evidence(logits, states, inputs["vectors"], ngrams)


def has_target(marked: Ints, offsets: Ints) -> Bools:
    """For each reading, whether any of its subwords spells a target."""
    marks_before = np.flatnonzero(marked & 1).searchsorted(offsets)
    found: Bools = marks_before[1:] > marks_before[:-1]
    return found
