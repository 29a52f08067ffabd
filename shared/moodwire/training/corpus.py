"""The public data behind the shipped model, split so that no validation text is trained on."""

import gzip
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from moodwire.posts.labels import CLASSES

# The first set to hold a text gives its spelling; the SemEval files keep real handles.
TRAIN_SETS = (
    "semeval17-c",
    "semeval17-b",
    "tweeteval",
    "tweet-sentiment-extraction",
    "dong2014",
    "mams",
    "semeval14-restaurants",
    "newsmtsc",
)
VALIDATION_FILES = ("tweeteval", "mams")
VALIDATED_BY_TOPIC = ("semeval17-c", "semeval17-b", "dong2014")
_ONE_TOPIC_IN = 16
_NOT_IDENTITY = re.compile(r"https?://\S+|@\w+|\W")


@dataclass
class Document:
    """A text with its labels, by topic; the key None is the text as a whole."""

    text: str
    source: str
    labels: dict[str | None, int] = field(default_factory=dict)


def read_rows(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def identity(text: str) -> str:
    """What two copies of one tweet share, whichever set anonymised it."""
    return _NOT_IDENTITY.sub("", text.lower())


def labelled_documents(data: Path) -> tuple[list[Document], list[Document]]:
    """The human-labelled training and validation documents. No test file is opened."""
    documents: dict[str, Document] = {}
    held_out: set[str] = set()
    files = [(name, "train") for name in TRAIN_SETS] + [(name, "val") for name in VALIDATION_FILES]
    for name, part in files:
        for row in read_rows(data / name / f"{part}.jsonl.gz"):
            key, topic = identity(row["text"]), row.get("topic")
            document = documents.setdefault(key, Document(row["text"], name))
            document.labels.setdefault(topic, CLASSES.index(row["label"]))
            if part == "val" or (name in VALIDATED_BY_TOPIC and _is_validation_topic(row["topic"])):
                held_out.add(key)
    train = [document for key, document in documents.items() if key not in held_out]
    return train, [document for key, document in documents.items() if key in held_out]


def _is_validation_topic(topic: str) -> bool:
    return zlib.crc32(topic.lower().encode()) % _ONE_TOPIC_IN == 0


def pool_documents(data: Path) -> Iterator[Document]:
    """The unlabelled tweets, with the emoji that one set keeps apart put back."""
    for path in sorted((data / "pool").glob("*.jsonl.gz")):
        for row in read_rows(path):
            text = f"{row['text']} {row['emoji']}" if "emoji" in row else row["text"]
            yield Document(text, path.name.removesuffix(".jsonl.gz"))
