"""Labelled files, for training and evaluating."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from moodwire.errors import AmbiguousInput, InvalidInput
from moodwire.files.reading import FileOptions, PostFile
from moodwire.posts.labels import Labelled, parse_label
from moodwire.posts.layout import FieldPath, find_role, reach
from moodwire.posts.post import Post, Refusal


def parse_label_map(written: str | None) -> dict[str, int]:
    """From `0=negative,4=positive`, or from `negative,neutral,positive` for the numbers from 0."""
    pairs = [entry.rpartition("=") for entry in written.split(",")] if written else []
    return {_spelling(value or place): parse_label(name) for place, (value, _, name) in enumerate(pairs)}


def read_labelled(
    path: str | Path, options: FileOptions, label_map: dict[str, int], report: Callable[[Refusal], None]
) -> list[Labelled]:
    posts = read_labelled_posts(path, options, label_map, report)
    return [Labelled(post.text, post.topic, label) for post, label in posts]


def read_labelled_posts(
    path: str | Path, options: FileOptions, label_map: dict[str, int], report: Callable[[Refusal], None]
) -> list[tuple[Post, int]]:
    """Each post with the index of its class."""
    # Times play no part in learning, so an ambiguous one must not stop the file.
    source = PostFile(path, replace(options, fields=replace(options.fields, created_at="none")))
    found: list[tuple[int, Post, Any]] = []
    paths: dict[tuple[str, ...], FieldPath | None] = {}
    for line, record, event in source:
        if isinstance(event, Refusal):
            report(event)
        elif isinstance(event, Post):
            if (keys := tuple(record) if isinstance(record, dict) else ()) not in paths:
                paths[keys] = find_role("label", keys, source.fields) or _only_label(record, event)
            found.append((line, event, reach(record, where) if (where := paths[keys]) else None))
    if not any(paths.values()):
        raise InvalidInput(f"{path}: no field has a usual name for a label; name it with --label-field")

    spellings = {_spelling(value) for *_, value in found if value is not None}
    numbers = sorted(spelling for spelling in spellings if spelling.lstrip("-").isdecimal())
    if not label_map and "-1" in numbers and set(numbers) <= {"-1", "0", "1"}:
        label_map = parse_label_map("-1=negative,0=neutral,1=positive")
    elif not label_map and 2 * len(numbers) > len(spellings):
        raise AmbiguousInput(
            f"{path}: the labels are numbers ({', '.join(numbers[:8])}), which sets use in different ways; "
            "say what they mean with --labels, such as --labels 0=negative,1=neutral,2=positive"
        )
    rows = []
    for line, post, value in found:
        try:
            label = label_map.get(_spelling(value))
            rows.append((post, parse_label(_spelling(value)) if label is None else label))
        except InvalidInput as error:
            report(Refusal(f"{error}; --labels can map it", post.id, line))
    return rows


def _only_label(record: Any, post: Post) -> FieldPath | None:
    """The field that spells a class, if just one does."""
    keys = (
        [key for key, value in record.items() if value != post.text and _is_label(value)]
        if isinstance(record, dict)
        else []
    )
    return (keys[0],) if len(keys) == 1 else None


def _is_label(value: Any) -> bool:
    try:
        parse_label(value)
    except InvalidInput:
        return False
    return True


def _spelling(value: Any) -> str:
    return str(value).strip().lower().removesuffix(".0").removesuffix(".").replace("\u2212", "-")
