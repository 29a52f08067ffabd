"""Where training runs, and how it shows its progress."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

import torch
from rich.console import Console
from rich.progress import track

Step = TypeVar("Step")

console = Console(stderr=True)


def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def progress(steps: Sequence[Step], description: str) -> Iterable[Step]:
    return track(steps, description=description, console=console)
