"""`moodwire train`: a model from a user's own labelled posts."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from moodwire.analyzer import load
from moodwire.arrays import Floats, softmax
from moodwire.errors import InvalidInput
from moodwire.models.bilstm.model import Fusion
from moodwire.models.bilstm.network import TWEET_WINDOW
from moodwire.models.bilstm.subwords import SubwordEncoder
from moodwire.models.bilstm.word_files import read_encoder
from moodwire.models.card import Card
from moodwire.models.evaluation import evaluate
from moodwire.posts.labels import CLASSES, Labelled
from moodwire.text.lexicon import Lexicon
from moodwire.training import initial_embeddings, words
from moodwire.training.examples import Example, balanced, encode
from moodwire.training.export import read_network, write_card, write_model
from moodwire.training.fusion import fit_ngrams, fit_stacker, ngram_shares
from moodwire.training.network import TopicAttentionLSTM
from moodwire.training.settings import NetworkSize, Schedule
from moodwire.training.student import fit_network, predict

_LEAST_A_CLASS = 5
_HELD_OUT = 0.1
_NEW_NETWORK = NetworkSize(width=64, hidden=48)


def guess_language(rows: Sequence[Labelled]) -> str:
    sample = "".join(row.text[:200] for row in rows[:: max(len(rows) // 500, 1)])
    return "zh" if 3 * sum("\u3400" <= character <= "\u9fff" for character in sample) > len(sample) else "en"


def train_model(
    rows: Sequence[Labelled], folder: Path, language: str, base: Card | None, word2vec_file: Path | None, epochs: int
) -> dict[str, Any]:
    """Writes the model and gives its scores on the tenth of the rows that it held out."""
    torch.manual_seed(0)
    train, held_out = _split([row for row in rows if row.text.strip()])
    classes = np.unique([row.label for row in train])
    if base:
        encoder = read_encoder(base.folder, language)
        network = read_network(base.folder / "network.safetensors")
        known = network.embedding.weight.detach().numpy().copy()  # lets words move with their kin
    else:
        encoder, known = _new_encoder([row.text for row in train], language, word2vec_file)
        network = TopicAttentionLSTM(len(known), _NEW_NETWORK)
    examples = encode(_examples(train, doubt=0.06), encoder)
    validation = encode(_examples(held_out, doubt=0), encoder)
    if network.emotion is not None:  # the rows have no emotions, so it is held to those that it gave before
        examples.emotions = softmax(predict(network, examples)[1])

    schedule = Schedule(epochs, batch=32, rate=1e-3 if base else 3e-3, embedding_dropout=0.3, keep_best=True)
    fit_network(network, known, examples, validation, schedule)
    _, ngram_weights = fit_ngrams(examples, epochs=4)
    logits, _ = predict(network, validation)
    stacker = fit_stacker([logits, validation.ngrams @ ngram_weights], validation, classes)

    write_model(folder, encoder, network, Fusion(ngram_weights, ngram_shares(examples), *stacker))
    card = {
        "name": folder.resolve().name,
        "languages": [language],
        "classes": [CLASSES[label] for label in classes],
        "window": max(int(np.percentile(examples.lengths, 99)), TWEET_WINDOW),
        "training": {"rows": len(train), "started_from": base.name if base else None},
    }
    write_card(folder, card)
    scores = evaluate(load(folder), held_out)
    write_card(folder, {**card, "validation": scores})
    return scores


def _examples(rows: Sequence[Labelled], doubt: float) -> list[Example]:
    """Weighted half-way to balance: a rare class is heard, and the user's own mix is not forgotten."""
    return [example._replace(weight=example.weight**0.5) for example in balanced(rows, doubt)]


def _split(rows: Sequence[Labelled]) -> tuple[list[Labelled], list[Labelled]]:
    """By text and within each class, so that neither a repeat nor a sorted file can skew it."""
    texts: dict[int, dict[str, None]] = {}
    for row in rows:
        texts.setdefault(row.label, {})[row.text] = None
    if len(texts) < 2 or min(map(len, texts.values())) < _LEAST_A_CLASS:
        found = ", ".join(f"{len(own)} {CLASSES[label]}" for label, own in sorted(texts.items())) or "none"
        raise InvalidInput(
            f"training needs two or three classes with {_LEAST_A_CLASS} distinct posts each; found {found}"
        )
    held: set[str] = set()
    for own in texts.values():  # a text with several topics can be in several classes
        wanted = max(round(len(own) * _HELD_OUT), 1) - len(own.keys() & held)
        held.update(random.Random(0).sample([text for text in own if text not in held], max(wanted, 0)))
    return [row for row in rows if row.text not in held], [row for row in rows if row.text in held]


def _new_encoder(texts: Sequence[str], language: str, word2vec_file: Path | None) -> tuple[SubwordEncoder, Floats]:
    counts = words.count_words(texts, language)
    sentences = words.cleaned_sentences(texts, counts, language)
    word2vec = words.read_word2vec(word2vec_file) if word2vec_file else words.train_word2vec(sentences)
    vocabulary = words.build_vocabulary(sentences, counts, word2vec, language)
    pieces = words.train_subwords(sentences)
    return SubwordEncoder(Lexicon(vocabulary), pieces, {}), initial_embeddings.from_word2vec(pieces, word2vec)
