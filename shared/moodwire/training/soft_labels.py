"""The teacher's logits over unlabelled posts, in shards so that a stopped run resumes."""

import gzip
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from gensim.parsing.preprocessing import STOPWORDS

from moodwire.training.corpus import Document, identity, pool_documents, read_rows
from moodwire.training.labeller import Labeller, Question
from moodwire.training.runtime import progress

SHARD = 2_000

# Opinionated and newsy sets are taken whole; repetitive or uniformly cheerful ones are thinned.
_QUOTAS = {
    "hc-corpora": 60_000,
    "sentiment140": 32_000,
    "health-news": 20_000,
    "war-keyword": 18_000,
    "tweeteval-emoji": 12_000,
    "natural-hazards": 12_000,
    "stocknet": 10_000,
    "bitcoin-2018": 9_000,
    "nltk-uk-election": 7_000,
    "nltk-emoticon": 3_000,
    "imdb": 10_000,
    "financial-news-tweets": 5_000,
    "tweeteval": 3_000,
    "semeval17-c": 5_000,
    "tweet-sentiment-extraction": 6_000,
    "newsmtsc": 4_000,
}
_TOPICS_A_POST = 3
_NAMES = re.compile(
    r"[@#$](?!user\b)[A-Za-z]\w{2,}"
    r"|\b[A-Z][a-z]+(?: [A-Z][a-z]+){0,2}\b"
    r"|(?:(?<=\b[Tt]he )|(?<=\b[Mm]y )|(?<=\b[Tt]his )|(?<=\b[Yy]our ))[a-z]{3,}\b"
)
_SENTENCE = re.compile(r"(?<=[.!?]) +(?=[A-Z])|<br />")


def _other_prose(data: Path) -> Iterator[Document]:
    """Short review sentences, rich in negation and contrast, and market headlines; labels unused."""
    for row in read_rows(data / "imdb" / "train.jsonl.gz"):
        short = [sentence for sentence in _SENTENCE.split(row["text"]) if 12 < len(sentence) < 90]
        yield from (Document(sentence, "imdb") for sentence in short[:1] + short[-1:])
    for row in read_rows(data / "financial-news-tweets" / "train.jsonl.gz"):
        yield Document(row["text"], "financial-news-tweets")


def questions(data: Path, train: Sequence[Document], validation: Sequence[Document]) -> list[Question]:
    """What to ask the teacher, shuffled so that any first part of it is a fair sample."""
    rng = random.Random(0)
    seen = {re.sub(r"\d", "", identity(document.text)) for document in validation}
    by_source: dict[str, list[Document]] = defaultdict(list)
    for document in (*train, *pool_documents(data), *_other_prose(data)):
        key = re.sub(r"\d", "", identity(document.text))
        if key not in seen:
            seen.add(key)
            by_source[document.source].append(document)
    asked: list[Question] = []
    for source, documents in by_source.items():
        for document in rng.sample(documents, min(len(documents), _QUOTAS.get(source, len(documents)))):
            names = sorted({name for name in _NAMES.findall(document.text) if name.lower() not in STOPWORDS})
            topics = [None, *document.labels, *rng.sample(names, min(len(names), _TOPICS_A_POST))]
            asked.append((document.text, list(dict.fromkeys(topics))))
    rng.shuffle(asked)
    return asked


def write_shards(asked: Sequence[Question], labeller: Labeller, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for start in progress(range(0, len(asked), SHARD), "Soft labels"):
        path = folder / f"{start:07}.jsonl.gz"
        if path.exists():
            continue
        shard = asked[start : start + SHARD]
        partial = path.with_suffix(".partial")
        with gzip.open(partial, "wt", encoding="utf-8") as lines:
            for (text, topics), (logits, _) in zip(shard, labeller(shard), strict=True):
                row = {"text": text, "topics": topics, "logits": logits.astype(float).round(3).tolist()}
                print(json.dumps(row), file=lines)
        partial.rename(path)


def read_shards(folder: Path) -> Iterator[dict[str, Any]]:
    for path in sorted(folder.glob("*.jsonl.gz")):
        yield from read_rows(path)
