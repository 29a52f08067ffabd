"""The data behind the shipped models, split so that no validation text is trained on. No test file is opened."""

import gzip
import json
import lzma
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from moodwire.posts.labels import CLASSES

_VALIDATED_BY_TOPIC = ("semeval17-c", "semeval17-b", "dong2014", "semeval17-c-ar")
_ONE_TOPIC_IN = 16
_READ_AS_WHOLE_POSTS = ("crowdflower-brands-en",)  # its topics give its labels away
_NOT_WORDING = re.compile(r"https?://\S+|@\w+|\W")


@dataclass
class Document:
    """A text with the labels that people gave it, by topic; the key None is the text as a whole."""

    text: str
    source: str
    labels: dict[str | None, int] = field(default_factory=dict)
    emotions: list[str] | None = None  # None where nobody was asked


def read_rows(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def wording(text: str) -> str:
    """What two copies of one tweet share, whichever set anonymised it."""
    return _NOT_WORDING.sub("", text.lower())


def labelled_documents(data: Path, sets: Sequence[str]) -> tuple[list[Document], list[Document]]:
    """The training and the validation documents. The first set to hold a text gives its spelling."""
    documents: dict[str, Document] = {}
    held_out: set[str] = set()
    files = [path for part in ("train", "val") for name in sets for path in data.glob(f"{name}/{part}.jsonl.gz")]
    for path in files:
        name = path.parent.name
        for row in read_rows(path):
            key = wording(row["text"])
            topic = None if name in _READ_AS_WHOLE_POSTS else row.get("topic")
            document = documents.setdefault(key, Document(row["text"], name))
            document.labels.setdefault(topic, CLASSES.index(row["label"]))
            if path.name.startswith("val") or (name in _VALIDATED_BY_TOPIC and _is_validation_topic(row["topic"])):
                held_out.add(key)
    train = [document for key, document in documents.items() if key not in held_out]
    validation = [document for key, document in documents.items() if key in held_out]
    return train, validation


def _is_validation_topic(topic: str) -> bool:
    return zlib.crc32(topic.lower().encode()) % _ONE_TOPIC_IN == 0


def taught_files(folder: Path, language: str) -> list[Path]:
    """The posts that a teacher labelled: `es.jsonl.xz`, or several such as `en-reddit.jsonl.xz`."""
    return sorted(folder.glob(f"{language}[-.]*xz"))


def taught_lines(path: Path) -> list[bytes]:
    """A JSON object each: `text`, and in percent `sentiment`, `emotions` and perhaps `targets`."""
    return lzma.decompress(path.read_bytes()).splitlines()
