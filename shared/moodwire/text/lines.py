"""For kernels that step through the scanner's lines."""

from typing import Any

_NEWLINE = ord("\n")


def next_line(lines: Any, at: int) -> int:
    while lines[at] != _NEWLINE:
        at += 1
    return at + 1
