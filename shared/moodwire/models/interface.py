"""What the rest of moodwire asks of a sentiment model.

A reading is one pass of a model over a post: as a whole, or towards one target.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from numpy.typing import NDArray

from moodwire.arrays import Bools, Floats
from moodwire.models.card import Card
from moodwire.sparse import Rows
from moodwire.text.lexicon import Lexicon
from moodwire.text.targets import mark_targets
from moodwire.text.words import Words

# What a model needs in order to read. Two batches join by joining each array along its first axis.
Inputs = dict[str, NDArray[Any]]


@dataclass
class Evidence:
    """What a frozen model makes of some readings, a row each. The head learns from all of it."""

    logits: Floats
    states: Floats
    vectors: Floats  # TF-IDF-weighted Word2vec
    ngrams: Rows
    emotions: Floats  # a logit for each of EMOTIONS, then for none; no columns if the model cannot tell


class Encoder(Protocol):
    """A model's part in the featurizer."""

    lexicon: Lexicon

    def encode(self, words: Words, in_target: Bools) -> Inputs:
        """`words` has a text for each reading, and `in_target` marks the words that spell its target."""


class Model(Encoder, Protocol):
    card: Card
    ngram_shares: Floats  # [bucket]: of the training posts that have it

    def read(self, inputs: Inputs) -> Evidence:
        """A model's part in the scorer."""


def encode_texts(encoder: Encoder, texts: Sequence[str], targets: Sequence[str | None]) -> Inputs:
    """A reading of each text towards its target, whatever its language."""
    words = encoder.lexicon.words(texts)
    sought = {index: target for index, target in enumerate(targets) if target}
    return encoder.encode(words, mark_targets(encoder.lexicon, texts, words, sought, {}))
