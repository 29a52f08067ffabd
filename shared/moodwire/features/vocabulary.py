"""What a model knows about words: counts, subwords, lemmas, IDF and Word2vec vectors."""

from dataclasses import dataclass, field
from pathlib import Path
from sys import intern

import numpy as np
import orjson
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from moodwire.arrays import Floats, dequantise, quantise


@dataclass
class Vocabulary:
    language: str
    counts: dict[str, int]  # commonest first
    lemmas: dict[str, str]
    stop_words: frozenset[str]
    pieces: list[str]  # WordPiece subwords, by id
    terms: list[str]  # the lemmas that have a row in `idf` and `vectors`
    idf: Floats
    vectors: Floats
    aliases: dict[str, str] = field(default_factory=dict)  # words that are read as another

    def term(self, word: str) -> str | None:
        """The lemma by which a word counts towards topics and vectors, if it does."""
        lemma = self.lemmas.get(word, word)
        is_content = word.isalnum() and not word.isdigit() and (len(word) > 1 or not word.isascii())
        return lemma if is_content and self.stop_words.isdisjoint((word, lemma)) else None

    def save(self, folder: Path) -> None:
        words = {
            "counts": self.counts,
            "lemmas": self.lemmas,
            "stop_words": sorted(self.stop_words),
            "pieces": self.pieces,
            "terms": self.terms,
            "aliases": self.aliases,
        }
        (folder / "tokenizer.json").write_bytes(orjson.dumps(words))
        vectors, scales = quantise(self.vectors)
        arrays: dict[str, NDArray[np.generic]] = {"idf": self.idf, "vectors": vectors, "scales": scales}
        save_file(arrays, folder / "word2vec.safetensors")

    @classmethod
    def load(cls, folder: Path, language: str) -> "Vocabulary":
        words = orjson.loads((folder / "tokenizer.json").read_bytes())
        arrays = load_file(folder / "word2vec.safetensors")
        return cls(
            language,
            {intern(word): count for word, count in words["counts"].items()},  # most words are in several of these
            {intern(word): intern(lemma) for word, lemma in words["lemmas"].items()},
            frozenset(words["stop_words"]),
            list(map(intern, words["pieces"])),
            list(map(intern, words["terms"])),
            arrays["idf"],
            dequantise(arrays["vectors"], arrays["scales"]),
            words["aliases"],
        )
