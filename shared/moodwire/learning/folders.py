"""Writing models, with their heads, as one folder for `--model`."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from moodwire.errors import InvalidInput
from moodwire.models.card import Card
from moodwire.models.catalogue import OTHER_MODELS
from moodwire.models.head import HEAD_FILE, Head


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InvalidInput(f"{folder} already exists; choose another folder, or remove it")


def write_folder(cards: Sequence[Card], heads: Mapping[str, Head], folder: Path) -> None:
    """`heads` are by fingerprint. The folder appears whole or not at all, and needs no other to be loaded."""
    check_unused(folder)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=folder.parent) as scratch:
        draft = Path(scratch) / "model"
        for place, card in enumerate(cards):
            _copy_model(card, heads.get(card.fingerprint), draft / OTHER_MODELS / f"{place:02}" if place else draft)
        draft.rename(folder)  # fails if anything has been put there meanwhile


def _copy_model(card: Card, head: Head | None, folder: Path) -> None:
    folder.mkdir(parents=True)
    for path in card.folder.iterdir():
        if path.is_file():
            shutil.copyfile(path, folder / path.name)
    if head and head.progress.learnt:
        (folder / HEAD_FILE).write_bytes(head.to_bytes())
