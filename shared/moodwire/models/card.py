"""What is known of a model folder without loading its weights."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from moodwire.errors import InvalidInput

FORMAT_VERSION = 2
CARD_FILE = "model.json"


@dataclass(frozen=True)
class Card:
    folder: Path
    name: str
    architecture: str
    languages: tuple[str, ...]
    classes: tuple[str, ...]
    fingerprint: str  # of the weights. Features and heads fit only the model that they were made for
    settings: dict[str, Any]  # all of model.json, for the architecture's own use

    @classmethod
    def read(cls, folder: Path) -> "Card":
        with naming_the_folder(folder):
            settings = orjson.loads((folder / CARD_FILE).read_bytes())
            if settings["format"] not in range(1, FORMAT_VERSION + 1):
                raise ValueError(f"its format is {settings['format']}, and this moodwire reads up to {FORMAT_VERSION}")
            return cls(
                folder=folder,
                name=settings["name"],
                architecture=settings.get("architecture", "bilstm"),
                languages=tuple(settings.get("languages") or [settings["language"]]),  # format 1 has one
                classes=tuple(settings["classes"]),
                fingerprint=_fingerprint(folder),
                settings=settings,
            )


@contextmanager
def naming_the_folder(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # ONNX Runtime raises plain Exceptions
        raise InvalidInput(f"cannot load the model in {folder}: {error}") from error


def _fingerprint(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.iterdir()):
        if path.is_file() and path.name != CARD_FILE and not path.name.startswith("."):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
