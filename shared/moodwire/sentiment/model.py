"""A model folder, loaded."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from safetensors.numpy import load_file

from moodwire.arrays import Floats
from moodwire.errors import InvalidInput
from moodwire.features.lexicon import Lexicon
from moodwire.features.vocabulary import Vocabulary
from moodwire.sentiment.network import Network

FORMAT_VERSION = 1
SHIPPED_MODEL = Path(__file__).parents[1] / "models" / "en"
_DECIDING_FILES = ("network.onnx", "fusion.safetensors", "tokenizer.json", "word2vec.safetensors")


@dataclass
class Fusion:
    """The n-gram model and its stacker. Stacker rows are for whole posts, then for targets."""

    ngram_weights: Floats  # [bucket, class]
    ngram_shares: Floats  # [bucket]: of the training posts that have it
    mix: Floats  # [2, (BiLSTM, n-grams)]
    bias: Floats  # [2, class]; a class that the model lacks has a bias far below zero


@dataclass
class Model:
    folder: Path
    card: dict[str, Any]  # model.json
    fingerprint: str
    lexicon: Lexicon
    network: Network
    fusion: Fusion

    @property
    def name(self) -> str:
        return str(self.card["name"])

    @property
    def classes(self) -> list[str]:
        return list(self.card["classes"])

    @classmethod
    def load(cls, folder: str | Path | None = None) -> "Model":
        folder = Path(folder or SHIPPED_MODEL)
        try:
            card = orjson.loads((folder / "model.json").read_bytes())
            if card["format"] != FORMAT_VERSION:
                raise ValueError(f"its format is {card['format']}, and this moodwire reads {FORMAT_VERSION}")
            digest = hashlib.sha256()
            for name in _DECIDING_FILES:
                digest.update((folder / name).read_bytes())
            arrays = load_file(folder / "fusion.safetensors")
            return cls(
                folder,
                card,
                digest.hexdigest()[:16],
                Lexicon(Vocabulary.load(folder, card["language"])),
                Network((folder / "network.onnx").read_bytes(), card["window"]),
                Fusion(**{name: array.astype(np.float32) for name, array in arrays.items()}),
            )
        except Exception as error:  # tokenizers and onnxruntime raise plain Exceptions
            raise InvalidInput(f"cannot load the model in {folder}: {error}") from error
