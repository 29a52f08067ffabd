"""From a tweet and its targets to a teacher's tokens."""

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import emoji
import torch
from torch import Tensor
from transformers import AutoTokenizer

_MOST_TOKENS = 112
_URL = re.compile(r"https?://\S+|www\.\S+")
_HANDLE = re.compile(r"@\w+")
_HANDLE_RUN = re.compile(r"@user(?: @user)+")
_TAG = re.compile(r"[#@]\w+")
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_")
_STRETCH = re.compile(r"(\D)\1{3,}")
_DETACHED = re.compile(r" (?=[.,!?;:)]|'s\b|n't\b|'m\b|'re\b|'ve\b|'ll\b)(?![:;][()DPp])")
_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


@dataclass
class Reading:
    """A text's token ids and, for each thing asked of it, the tokens to read out. Token 0 is the whole post."""

    ids: list[int]
    readouts: list[list[int]]


class Reader:
    def __init__(self, base_model: str, *, spells_out_emoji: bool) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(base_model)
        self._spells_out_emoji = spells_out_emoji

    def __call__(self, text: str, topics: Sequence[str | None]) -> Reading:
        prose = " " + self._as_prose(text, [topic for topic in topics if topic])
        encoded = self._tokenizer(prose, truncation=True, max_length=_MOST_TOKENS, return_offsets_mapping=True)
        readouts = []
        for topic in topics:
            start, end = _span(prose, topic) if topic else (0, 0)
            inside = [at for at, (first, last) in enumerate(encoded["offset_mapping"]) if first < end and last > start]
            readouts.append(inside or [0])
        return Reading(encoded["input_ids"], readouts)

    def collate(self, readings: Sequence[Reading], device: torch.device) -> dict[str, Tensor]:
        """The inputs of `Teacher.forward`, by name."""
        width = max(len(reading.ids) for reading in readings)
        ids = torch.full((len(readings), width), self._tokenizer.pad_token_id)
        for row, reading in enumerate(readings):
            ids[row, : len(reading.ids)] = torch.tensor(reading.ids)
        asked = [(row, tokens) for row, reading in enumerate(readings) for tokens in reading.readouts]
        readouts = torch.zeros(len(asked), width)
        for question, (_, tokens) in enumerate(asked):
            readouts[question, tokens] = 1 / len(tokens)
        rows = torch.tensor([row for row, _ in asked], dtype=torch.int64)
        return {"ids": ids.to(device), "rows": rows.to(device), "readouts": readouts.to(device)}

    def _as_prose(self, text: str, topics: Sequence[str]) -> str:
        """A tweet as near as it gets to the prose that the base model knows, in few tokens."""
        wanted = [_letters(topic) for topic in topics]

        def unless_a_target(handle: re.Match[str]) -> str:
            return handle[0] if any(letters in _letters(handle[0]) for letters in wanted) else "@user"

        text = unicodedata.normalize("NFKC", html.unescape(text)).translate(_QUOTES)
        text = _HANDLE.sub(unless_a_target, _URL.sub(" ", text))
        text = _TAG.sub(lambda tag: _CAMEL_JOINT.sub(" ", tag[0]), text)
        if self._spells_out_emoji:
            text = emoji.replace_emoji(text, lambda _, data: f" ({data['en'].strip(':').replace('_', ' ')}) ")
        text = " ".join(_STRETCH.sub(r"\1\1\1", text).split())
        return _DETACHED.sub("", _HANDLE_RUN.sub("@user", text))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text.lower())


def _span(prose: str, topic: str) -> tuple[int, int]:
    letters = r"[\W_]*".join(map(re.escape, _letters(topic)))
    found = re.search(rf"\b{letters}\b", prose, re.I) or re.search(letters, prose, re.I)
    return found.span() if found else (0, 0)
