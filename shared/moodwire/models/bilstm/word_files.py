"""The two files of a model folder that hold its words."""

from itertools import compress
from pathlib import Path
from sys import intern

import numpy as np
import orjson
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from moodwire.arrays import dequantise, quantise
from moodwire.models.bilstm.subwords import SubwordEncoder
from moodwire.text.lexicon import Lexicon
from moodwire.text.vocabulary import Vocabulary


def write_encoder(folder: Path, encoder: SubwordEncoder) -> None:
    vocabulary = encoder.lexicon.vocabulary
    words = {
        "counts": vocabulary.counts,
        "lemmas": vocabulary.lemmas,
        "stop_words": sorted(vocabulary.stop_words),
        "pieces": encoder.pieces,
        "terms": vocabulary.terms,
        "aliases": encoder.aliases,
        "latin_only": vocabulary.latin_only,
    }
    (folder / "tokenizer.json").write_bytes(orjson.dumps(words))
    write_vectors(folder, vocabulary)


def write_vectors(folder: Path, vocabulary: Vocabulary) -> None:
    vectors, scales = quantise(vocabulary.vectors)
    arrays: dict[str, NDArray[np.generic]] = {"idf": vocabulary.idf, "vectors": vectors, "scales": scales}
    if vocabulary.in_shared_space:  # only such vectors tell places from other words
        arrays["is_place"] = np.array([term in vocabulary.places for term in vocabulary.terms])
    save_file(arrays, folder / "word2vec.safetensors")


def read_encoder(folder: Path, language: str) -> SubwordEncoder:
    words = orjson.loads((folder / "tokenizer.json").read_bytes())
    arrays = load_file(folder / "word2vec.safetensors")
    # Most words are in several of these, so they are interned.
    vocabulary = Vocabulary(
        language=language,
        counts={intern(word): count for word, count in words["counts"].items()},
        lemmas={intern(word): intern(lemma) for word, lemma in words["lemmas"].items()},
        stop_words=frozenset(words["stop_words"]),
        terms=list(map(intern, words["terms"])),
        idf=arrays["idf"],
        vectors=dequantise(arrays["vectors"], arrays["scales"]),
        latin_only=words.get("latin_only", True),  # format 1 does not say
        in_shared_space="is_place" in arrays,
        places=frozenset(compress(words["terms"], arrays.get("is_place", ()))),
    )
    return SubwordEncoder(Lexicon(vocabulary), list(map(intern, words["pieces"])), words["aliases"])
