"""What posts are selected and counted by, beside time, target and detected topic.

Each is declared here alone. Its column, its place in the rollups, its SQL and its filter all follow.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar, get_args

from sqlalchemy import BigInteger, SmallInteger, Text

from moodwire.errors import InvalidInput
from moodwire.posts.labels import CLASSES, Emotion, parse_label
from moodwire.posts.result import Verdict
from moodwire.text.language_tags import tagged_language
from moodwire_services.store.stored import StoredPost, author_digest

Source = TypeVar("Source")

SKIPPED = -1  # in place of a label
LABEL_CODES: dict[str | None, int] = {None: SKIPPED, **{label: code for code, label in enumerate(CLASSES)}}


@dataclass(frozen=True)
class Filter:
    name: str
    description: str
    parse: Callable[[str], Any]  # gives the column's value, or None to select every post
    default: str | None = None


@dataclass(frozen=True)
class Dimension(Generic[Source]):
    column: str
    sql_type: Any
    value: Callable[[Source], Any]
    filter: Filter | None = None
    # Counts by it outlast the posts. That suits few values, none of them null; the rest are counted from the posts.
    rolled_up: bool = True


def base_label(verdict: Verdict) -> int:
    """The frozen model's label, which no head and no correction moves."""
    scored = verdict.get("uncorrected", verdict)
    return LABEL_CODES[scored.get("base_label") or scored["label"]]


def _choice(name: str, values: dict[str, Any]) -> Callable[[str], Any]:
    def parse(written: str) -> Any:
        if written.lower() not in values:
            raise InvalidInput(f"{name} must be one of {', '.join(values)}")
        return values[written.lower()]

    return parse


_INCLUSION = {"include": None, "exclude": 0, "only": 1}
_parse_reposts = _choice("reposts", _INCLUSION | {"true": None, "false": 0})
_parse_emotion = _choice("emotion", {emotion: emotion for emotion in get_args(Emotion)})


def _parse_language(written: str) -> str:
    language = tagged_language(written)
    if not language or not re.fullmatch(r"[\w-]+", written):
        raise InvalidInput("lang must be one language's code, such as en")
    return language


# Where a query names a target, these are of the verdict towards it.
VERDICT_DIMENSIONS: tuple[Dimension[Verdict], ...] = (
    Dimension(
        "label",
        SmallInteger,
        lambda verdict: LABEL_CODES[verdict["label"]],
        Filter("label", "negative, neutral or positive.", parse_label),
    ),
    Dimension("base_label", SmallInteger, base_label),
)

POST_DIMENSIONS: tuple[Dimension[StoredPost], ...] = (
    Dimension(
        "repost",
        SmallInteger,
        lambda post: 0 if post.repost_of is None else 1,
        Filter("reposts", "include (the default), exclude or only.", _parse_reposts),
    ),
    Dimension(
        "copied",
        SmallInteger,
        lambda post: 1 if "copy_of" in post.result else 0,
        Filter("copies", "include (the default), exclude or only.", _choice("copies", _INCLUSION)),
    ),
    Dimension(
        "muted",
        SmallInteger,
        lambda post: 1 if "muted" in post.result else 0,
        Filter(
            "muted", "Muted authors: exclude (the default), include or only.", _choice("muted", _INCLUSION), "exclude"
        ),
    ),
    Dimension(
        "lang",
        Text,
        lambda post: post.result["lang"] or "",
        Filter("lang", "A language's code, such as en.", _parse_language),
    ),
    Dimension(
        "emotion",
        Text,
        lambda post: post.result["emotion"] or "",
        Filter("emotion", "anger, fear, joy, optimism or sadness.", _parse_emotion),
    ),
    Dimension("base_model", Text, lambda post: post.base_model),
    Dimension(
        "author",
        BigInteger,
        lambda post: post.author,
        Filter("author", "In any case, with or without the @.", author_digest),
        rolled_up=False,
    ),
)

DIMENSIONS: tuple[Dimension[Any], ...] = (*VERDICT_DIMENSIONS, *POST_DIMENSIONS)
ROLLED_UP = tuple(dimension.column for dimension in DIMENSIONS if dimension.rolled_up)
