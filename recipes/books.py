"""The files of words and patterns in `phrases/`."""

import tomllib
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent / "phrases"


def read_book(name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))


def word_list(words: str) -> list[str]:
    """Entries are parted by spaces, so an underscore between letters stands for a space within one."""
    return [word.replace("_", " ") if word[0].isalpha() else word for word in words.split()]
