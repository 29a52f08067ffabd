"""The bundled, model-written and model-labelled posts that keep the head honest."""

import tomllib
from pathlib import Path

from moodwire.posts.labels import CLASSES


def reference_posts(language: str) -> list[tuple[str, int]]:
    """With the classes taking turns. Empty for a language that has no such set."""
    path = Path(__file__).with_name("reference.toml")
    by_class = tomllib.loads(path.read_text(encoding="utf-8")).get(language)
    columns = [by_class[name].strip().splitlines() for name in CLASSES] if by_class else []
    return [(text, label) for row in zip(*columns, strict=False) for label, text in enumerate(row)]
