"""Having a teacher label a file of posts."""

import json
import lzma
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from moodwire.posts.labels import EMOTIONS
from moodwire.training.batching import length_batches
from moodwire.training.runtime import device, progress
from recipes.corpus import taught_lines
from recipes.teachers.network import Teacher, fast_arithmetic
from recipes.teachers.reader import Reader

_BATCH = 512
_MOST_TARGETS = 2
_NAMES_AND_NOUNS = re.compile(
    r"[@#$](?!user\b)\w{3,}"
    r"|(?<!^)\b[A-Z][a-z]{2,}(?: [A-Z][a-z]+){0,2}\b"
    r"|(?:(?<=\b[Tt]he )|(?<=\b[Mm]y )|(?<=\b[Ee]l )|(?<=\b[Ll][ae] )|(?<=\b[Ii]l ))\w{3,}"
)


def _targets(row: dict[str, Any]) -> list[str]:
    """Those that the row was labelled for before, if it was; else its first names and nouns."""
    if "sentiment" in row:
        return list(row.get("targets", ()))
    return list(dict.fromkeys(_NAMES_AND_NOUNS.findall(row["text"])))[:_MOST_TARGETS]


def _percentages(probabilities: torch.Tensor) -> list[list[int]]:
    return list((100 * probabilities).round().long().tolist())


@torch.no_grad()
def _label(teacher: Teacher, reader: Reader, rows: Sequence[dict[str, Any]], description: str) -> list[dict[str, Any]]:
    targets = [_targets(row) for row in rows]
    readings = [reader(row["text"], [None, *own]) for row, own in zip(rows, targets, strict=True)]
    labelled = [{"text": row["text"]} for row in rows]
    batches = length_batches([len(reading.ids) for reading in readings], _BATCH, np.random.default_rng(0))
    for batch in progress(batches, description):
        with fast_arithmetic():
            logits, _, emotion_logits = teacher(**reader.collate([readings[index] for index in batch], device()))
        answers = iter(_percentages(logits.float().softmax(1)))
        emotions = _percentages(emotion_logits[:, : len(EMOTIONS)].float().sigmoid())
        for index, own_emotions in zip(batch, emotions, strict=True):
            labelled[index] |= {"sentiment": next(answers), "emotions": own_emotions}
            if targets[index]:
                labelled[index]["targets"] = {target: next(answers) for target in targets[index]}
    return labelled


def label_file(teacher: Teacher, reader: Reader, source: Path, output: Path) -> None:
    """`source` needs only a `text` on each line."""
    rows = _label(teacher, reader, [json.loads(line) for line in taught_lines(source)], source.name)
    lines = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    output.write_bytes(lzma.compress(lines.encode()))
