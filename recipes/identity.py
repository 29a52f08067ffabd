"""Keeping who a person is out of a result: words read as one, and words swapped in the training posts."""

import re
from random import Random

from recipes.books import read_book, word_list


def identity_aliases() -> dict[str, str]:
    """Each word of a group, and the group's first word, as which it is read."""
    groups = [group.split() for group in read_book("identity")["groups"].values()]
    return {word: first for first, *rest in groups for word in rest}


def identity_lists() -> dict[str, list[str]]:
    """Nouns for one person and for several, and what can be said of who they are."""
    swaps = read_book("identity")["swaps"]
    return {name: word_list(swaps[name]) for name in ("individual", "individuals", "attribute")}


class IdentitySwapper:
    """Rewrites an English post so that it is about another kind of person, and means the same."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._lists = identity_lists()
        pairs = [pair.split("/") for pair in read_book("identity")["swaps"]["pairs"].split()]
        self._opposites = dict(pairs) | {second: first for first, second in pairs}
        self._gendered = re.compile(rf"\b(?:{'|'.join(self._opposites)})\b", re.I)

        aliases = identity_aliases()
        attributes = [*self._lists["attribute"], *(w for w in aliases if aliases[w] in self._lists["attribute"])]
        self._attributes = frozenset(attributes)
        self._person = re.compile(
            r"\b(?P<before>[a-z-]+) "
            r"(?:(?P<one>man|woman|boy|girl|guy|lady|person|kid|friend)|people|men|women|boys|girls|kids|folks)\b",
            re.I,
        )

    def swapped(self, text: str) -> str | None:
        """None if the post has no word to swap."""
        changed = self._gendered.sub(lambda word: self._opposites.get(word[0].lower(), word[0]), text)
        changed = self._person.sub(self._another_person, changed)
        return changed if changed != text else None

    def _another_person(self, found: re.Match[str]) -> str:
        before = found["before"]
        noun = found[0][len(before) + 1 :]
        attribute = self._rng.choice(self._lists["attribute"])
        if before.lower() in self._attributes:
            return f"{attribute} {noun}"
        if self._rng.random() < 0.5:
            return f"{before} {attribute} {noun}"
        return f"{before} {self._rng.choice(self._lists['individual' if found['one'] else 'individuals'])}"
