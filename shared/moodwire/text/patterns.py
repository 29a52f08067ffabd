"""Writing made-up posts from patterns: `<name>` draws from a list, and `{a|b}` picks one."""

import re
from collections.abc import Mapping, Sequence
from random import Random

_SLOT = re.compile(r"<(\w+)>|\{([^{}]*)\}")


def fill(pattern: str, lists: Mapping[str, Sequence[str]], rng: Random) -> str:
    while _SLOT.search(pattern):
        pattern = _SLOT.sub(lambda slot: rng.choice(lists[slot[1]] if slot[1] else slot[2].split("|")), pattern)
    return " ".join(pattern.split())
