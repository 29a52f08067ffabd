"""The sizes of a model's parts, and how its networks are trained."""

from dataclasses import dataclass


@dataclass(frozen=True)
class VocabularySize:
    words: int = 45_000
    terms: int = 30_000
    pieces: int = 32_000


@dataclass(frozen=True)
class NetworkSize:
    width: int  # of an embedding
    hidden: int  # units a direction
    layers: int = 1
    state: int = 48


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch: int
    rate: float
    embedding_dropout: float
    keep_best: bool = False  # the epoch with the least validation loss, rather than the last
    dropout: float = 0.15  # between layers, and before the state
    piece_dropout: float = 0.03  # the share of subwords that are read as unknown
    weight_decay: float = 0.03
    emotion_weight: float = 0.3  # of the emotion's loss, beside the sentiment's
