"""A user's label for a text."""

import hashlib
from collections.abc import Callable, Collection
from dataclasses import dataclass

import orjson

from moodwire.errors import InvalidInput
from moodwire.posts.fields import checked_name, checked_text, type_name
from moodwire.posts.labels import CLASSES, parse_label

StoredText = Callable[[str], tuple[str, str | None] | None]


@dataclass(frozen=True, slots=True)
class Label:
    id: str
    text: str
    topic: str | None
    label: int
    fair: bool = False  # a review of a post that was drawn at random from the whole stream


def read_label(item: object, stored_text: StoredText, classes: Collection[str] = CLASSES) -> Label:
    """`stored_text` gives a stored post's text and what it was scored towards."""
    if not isinstance(item, dict):
        raise InvalidInput(f"a label must be an object, not {type_name(item)}")
    label = parse_label(item.get("label"))
    if CLASSES[label] not in classes:
        raise InvalidInput(f"this model has no class {CLASSES[label]}")
    topic = checked_name(item.get("topic"), "topic")
    if item.get("text") is not None:
        text = checked_text(item["text"])
    elif post_id := checked_name(item.get("post_id"), "post_id"):
        if not (found := stored_text(post_id)):
            raise InvalidInput(f"no stored post has the id {post_id}; send its text instead")
        text, topic = found[0], topic if "topic" in item else found[1]
    else:
        raise InvalidInput("a label needs text or post_id")
    if not text.strip():
        raise InvalidInput("text is empty, so there is nothing to learn")
    digest = hashlib.sha256(orjson.dumps([text, topic, label])).hexdigest()[:24]
    return Label(checked_name(item.get("id"), "id") or digest, text, topic, label)
