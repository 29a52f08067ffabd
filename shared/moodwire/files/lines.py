"""A text's lines, none of which may fill the memory."""

from collections.abc import Iterator
from functools import partial
from typing import IO, Any

from moodwire.posts.post import MAX_TEXT_CHARACTERS, Refusal

MIB = 1024 * 1024
Numbered = Iterator[tuple[int, Any]]  # records, each with its line number


class Overlong(str):
    """Stands for a line that was skipped. It is a lone quote if the line had an odd number of them, else empty."""


def bounded_lines(text: IO[str], limit: int) -> Iterator[str]:
    for line in iter(partial(text.readline, limit), ""):
        if len(line) < limit or line.endswith("\n"):
            yield line
            continue
        quotes = line.count('"')
        while line and not line.endswith("\n"):
            line = text.readline(MIB)
            quotes += line.count('"')
        yield Overlong('"' * (quotes % 2))


def plain_lines(text: IO[str]) -> Numbered:
    """One post a line."""
    for number, line in enumerate(bounded_lines(text, MIB), 1):
        if isinstance(line, Overlong):
            yield number, Refusal(f"text has over {MIB:,} characters; the limit is {MAX_TEXT_CHARACTERS:,}")
        elif line := line.strip():
            yield number, line
