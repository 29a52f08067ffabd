"""RoBERTa, read out for a whole post and for every target in it from one pass.

One pass a text, where (text, topic) pairs would need one a target, is what lets two cores train it.
"""

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import emoji
import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

BASE_MODEL = "FacebookAI/roberta-base"
MAX_TOKENS = 96

_URL = re.compile(r"https?://\S+|www\.\S+")
_HANDLE = re.compile(r"@\w+")
_HANDLE_RUN = re.compile(r"@user(?: @user)+")
_TAG = re.compile(r"[#@]\w+")
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_")
_STRETCH = re.compile(r"(\D)\1{3,}")
_DETACHED = re.compile(r" (?=[.,!?;:)]|'s\b|n't\b|'m\b|'re\b|'ve\b|'ll\b)(?![:;][()DPp])")
_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def as_prose(text: str, topics: Sequence[str]) -> str:
    """A tweet as near as it gets to the prose that RoBERTa knows, in few tokens."""
    wanted = [_letters(topic) for topic in topics]
    text = unicodedata.normalize("NFKC", html.unescape(text)).translate(_QUOTES)
    text = _URL.sub(" ", text)
    text = _HANDLE.sub(lambda m: m[0] if any(w in _letters(m[0]) for w in wanted) else "@user", text)
    text = _TAG.sub(lambda m: _CAMEL_JOINT.sub(" ", m[0]), text)
    text = emoji.replace_emoji(text, lambda _, data: f" ({data['en'].strip(':').replace('_', ' ')}) ")
    text = " ".join(_STRETCH.sub(r"\1\1\1", text).split())
    return _DETACHED.sub("", _HANDLE_RUN.sub("@user", text))


def _span(prose: str, topic: str) -> tuple[int, int] | None:
    letters = r"[\W_]*".join(map(re.escape, _letters(topic)))
    found = re.search(rf"\b{letters}\b", prose, re.I) or re.search(letters, prose, re.I)
    return found.span() if found else None


@dataclass
class Reading:
    """A text's token ids and, for each thing asked of it, the tokens to read out."""

    ids: list[int]
    readouts: list[list[int]]


class Reader:
    def __init__(self) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(BASE_MODEL)

    def __call__(self, text: str, topics: Sequence[str | None]) -> Reading:
        prose = " " + as_prose(text, [topic for topic in topics if topic])
        encoded = self._tokenizer(prose, truncation=True, max_length=MAX_TOKENS, return_offsets_mapping=True)
        readouts = []
        for topic in topics:
            start, end = (topic and _span(prose, topic)) or (0, 0)
            inside = [i for i, (a, b) in enumerate(encoded["offset_mapping"]) if a < end and b > start]
            readouts.append(inside or [0])  # token 0 stands for the whole post
        return Reading(encoded["input_ids"], readouts)


def collate(readings: Sequence[Reading]) -> dict[str, NDArray[np.generic]]:
    """The inputs of `Teacher.forward`, by name."""
    width = max(len(reading.ids) for reading in readings)
    ids = np.ones((len(readings), width), np.int64)  # 1 is RoBERTa's padding
    asked = [(row, tokens) for row, reading in enumerate(readings) for tokens in reading.readouts]
    weights = np.zeros((len(asked), width), np.float32)
    for row, reading in enumerate(readings):
        ids[row, : len(reading.ids)] = reading.ids
    for question, (_, tokens) in enumerate(asked):
        weights[question, tokens] = 1 / len(tokens)
    return {"ids": ids, "rows": np.array([row for row, _ in asked], np.int64), "weights": weights}


class Teacher(nn.Module):
    def __init__(self, classes: int) -> None:
        super().__init__()
        # One epoch cannot overfit, and drawing dropout masks is slow on a CPU.
        self.encoder = AutoModel.from_pretrained(
            BASE_MODEL, add_pooling_layer=False, hidden_dropout_prob=0, attention_probs_dropout_prob=0
        )
        self.whole = nn.Linear(self.encoder.config.hidden_size, classes)
        self.target = nn.Linear(self.encoder.config.hidden_size, classes)

    def forward(self, ids: Tensor, rows: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Logits, and the state that was read out, for each question."""
        states = self.encoder(input_ids=ids, attention_mask=(ids != 1).long()).last_hidden_state[rows]
        read = (weights.unsqueeze(2) * states).sum(1)
        is_target = 1 - weights[:, :1]
        return self.whole(states[:, 0]) + is_target * self.target(read), read
