"""Marking the subwords that spell each reading's topic."""

from collections.abc import Mapping, Sequence

import numpy as np

from moodwire.arrays import Bools, Ints, offsets_of
from moodwire.features.lexicon import Lexicon
from moodwire.features.mentions import Name
from moodwire.features.tokens import TERM, UNIT, Tokens


def topic_flags(
    lexicon: Lexicon,
    texts: Sequence[str],
    tokens: Tokens,
    reading_posts: Ints,
    marked: Mapping[int, Sequence[int]],
    sought: Mapping[int, Name],
) -> Bools:
    """`marked` has readings whose units are known already; `sought` has posts to look for a name in.

    A name that is not found marks nothing, and so its post is read as a whole.
    """
    reading_offsets = offsets_of(tokens.lengths[reading_posts])
    if not marked and not sought:
        return np.zeros(reading_offsets[-1], bool)
    unit_starts = np.append(np.flatnonzero(tokens.table[:, UNIT]), len(tokens.table))

    rows = _rows_by_hash(tokens, sought)
    readings, units = tokens.owners[rows], unit_starts.searchsorted(rows, "right") - 1
    if missed := sought.keys() - set(readings.tolist()):
        read = zip(missed, lexicon.cleaner.units([texts[index] for index in missed]), strict=True)
        marked = {**marked, **{index: sought[index].loose(own) for index, own in read}}
    if pairs := [(reading, unit) for reading, found in marked.items() for unit in found]:
        more_readings, within_post = np.array(pairs).T
        first_units = unit_starts.searchsorted(tokens.offsets[reading_posts[more_readings]])
        readings, units = np.append(readings, more_readings), np.append(units, first_units + within_post)

    # Each marked unit adds one where it starts and takes one away where it ends.
    shift = reading_offsets[readings] - tokens.offsets[reading_posts[readings]]
    starts, ends = (np.bincount(unit_starts[u] + shift, minlength=reading_offsets[-1] + 1) for u in (units, units + 1))
    return (starts - ends).cumsum()[:-1] > 0


def _rows_by_hash(tokens: Tokens, sought: Mapping[int, Name]) -> Ints:
    """Most topics are one word, and are found without a look at the text."""
    wanted = np.zeros((len(tokens), 2), np.uint32)
    for index, name in sought.items():
        wanted[index] = name.hashes
    unit, term = wanted[tokens.owners].T
    return np.flatnonzero((unit != 0) & ((tokens.table[:, UNIT] == unit) | (tokens.table[:, TERM] == term)))
