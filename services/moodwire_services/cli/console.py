"""What commands tell a person, on stderr."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import IO, TYPE_CHECKING, Any

from moodwire.posts.post import Refusal

if TYPE_CHECKING:
    from moodwire.files.reading import PostFile

_REFUSALS_SHOWN = 100


@contextmanager
def progress_bar(description: str, *, wanted: bool = True) -> Iterator[Callable[[int, float | None], None]]:
    """Gives a function to call with the posts done so far and, if known, the fraction."""
    if not (wanted and sys.stderr.isatty()):
        yield lambda posts, fraction: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=None)
        yield lambda posts, fraction: bar.update(
            task, description=f"{description} {posts:,}", completed=fraction or 0, total=None if fraction is None else 1
        )


def print_table(header: Sequence[str], rows: Sequence[Sequence[Any]], file: IO[str]) -> None:
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(*header, box=None, header_style="bold")
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))  # a post's word must not be read as markup
    Console(file=file, width=None if file.isatty() else 160).print(table)


class Refusals:
    """Reports bad rows as they come, without flooding the terminal."""

    def __init__(self) -> None:
        self.count = 0

    def __call__(self, refusal: Refusal) -> None:
        self.count += 1
        if self.count <= _REFUSALS_SHOWN:
            print(f"line {refusal.line}: {refusal.error}" if refusal.line else refusal.error, file=sys.stderr)

    def summary(self, source: "PostFile") -> str:
        """Whatever about the reading of a file the user should know; empty if nothing."""
        counts = ((self.count, "refused"), (source.passed_over, "passed over as notices"))
        return "".join(f", {count:,} {what}" for count, what in counts if count) + "".join(
            f"; {note}" for note in source.notes()
        )
