"""Marking the words that spell each text's target."""

from collections.abc import Mapping, Sequence

import numpy as np

from moodwire.arrays import Bools, Ints
from moodwire.text.lexicon import Lexicon
from moodwire.text.names import Name, parse_name
from moodwire.text.words import TERM, UNIT, Words


def mark_targets(
    lexicon: Lexicon,
    texts: Sequence[str],
    words: Words,
    sought: Mapping[int, str],
    found: Mapping[int, Sequence[int]],
) -> Bools:
    """For each word, whether it spells its text's target.

    `sought` has the target to look for in some texts, and `found` has the target's units in some others.
    A target that is not there marks nothing, and so its text is read as a whole.
    """
    if not sought and not found:
        return np.zeros(len(words.table), bool)
    starts_unit = words.table[:, UNIT] != 0
    unit_of_word = starts_unit.cumsum() - 1
    is_target_unit = np.zeros(np.count_nonzero(starts_unit), bool)

    names = {index: parse_name(target) for index, target in sought.items()}
    rows = _rows_by_hash(lexicon, words, names)
    is_target_unit[unit_of_word[rows]] = True

    missed = names.keys() - set(words.owners[rows].tolist())
    found = {**found, **{index: names[index].loose(texts[index], words.units(index)) for index in missed}}
    places = [(index, unit) for index, units in found.items() for unit in units]
    if places:
        indices, units_within = np.array(places).T
        is_target_unit[unit_of_word[words.offsets[indices]] + units_within] = True
    in_target: Bools = is_target_unit[unit_of_word]
    return in_target


def _rows_by_hash(lexicon: Lexicon, words: Words, names: Mapping[int, Name]) -> Ints:
    """Most targets are one word, and are found, in any inflection, without a look at the text."""
    if not names:
        return np.zeros(0, np.int64)
    wanted = np.zeros((len(words), 2), np.uint32)
    for index, name in names.items():
        if name.unit_hash:
            wanted[index] = name.unit_hash, lexicon.lemma_hashes[name.joined]
    unit, term = wanted[words.owners].T
    matches = (words.table[:, UNIT] == unit) | (words.table[:, TERM] == term)
    return np.flatnonzero(matches & (unit != 0))
