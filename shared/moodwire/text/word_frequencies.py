"""How common each word is in each language that is written in Latin or Arabic letters: a naive Bayes model."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from moodwire.arrays import Ints, offsets_of
from moodwire.kernels import Kernel
from moodwire.packing import pack, unpack
from moodwire.text.lines import next_line
from moodwire.text.scanner import HASHTAG, WORD
from moodwire.text.word_rows import word_end
from moodwire.text.word_table import key_of, keys_of, short_hash
from moodwire.text.words import Words

SHIPPED_FILE = Path(__file__).with_name("word_frequencies.bin")
FORMAT_VERSION = 1
STEPS_A_NAT = 16  # log-likelihoods are kept as small integers

LATIN, ARABIC, OTHER_SCRIPT = range(3)
SCRIPTS = 3
_UNKNOWN_SHARE = 1e-7  # what a word outside a language's list is taken to have
# A word's bucket is the top of its hash. An entry is the rest of the hash, a byte of language and a byte of likelihood.
_BUCKET_SHIFT = 15
_REST_OF_HASH = 2**_BUCKET_SHIFT - 1
_FIRST_SYLLABLE = 0x3040  # from kana on, a character says as much as two letters


@dataclass
class Tally:
    """What the words of some texts say, a row a text."""

    likelihoods: Ints  # [text, language]: the log of how much likelier its words are than unknown ones
    letters: Ints  # [text, script]
    word_counts: Ints


class WordFrequencies:
    """A hash table with an entry for each word in each of its languages."""

    def __init__(self, languages: list[str], bucket_sizes: NDArray[np.uint8], entries: NDArray[np.uint32]) -> None:
        self.languages = languages
        self._bucket_sizes = bucket_sizes
        self._entries = entries
        self._table = (offsets_of(bucket_sizes).astype(np.int32), entries)

    @classmethod
    def of(cls, frequencies: Mapping[str, Mapping[str, float]]) -> "WordFrequencies":
        """From each language's words, spelt as keys, with their shares of all words."""
        lists = list(frequencies.values())
        hashes = short_hash(keys_of([key for listed in lists for key in listed]))
        columns = np.arange(len(lists)).repeat([len(listed) for listed in lists])
        shares = np.array([share for listed in lists for share in listed.values()])
        likelihoods = np.round(STEPS_A_NAT * np.log(shares / _UNKNOWN_SHARE)).astype(np.int64)
        entries = (hashes & _REST_OF_HASH) << 16 | columns << 8 | likelihoods
        buckets = hashes >> _BUCKET_SHIFT
        bucket_sizes = np.bincount(buckets, minlength=2 ** (32 - _BUCKET_SHIFT)).astype(np.uint8)
        return cls(list(frequencies), bucket_sizes, entries[np.argsort(buckets, kind="stable")].astype(np.uint32))

    @classmethod
    def read(cls) -> "WordFrequencies":
        languages, arrays = unpack(FORMAT_VERSION, SHIPPED_FILE.read_bytes())
        return cls(languages, arrays["bucket_sizes"], arrays["entries"])

    def to_bytes(self) -> bytes:
        return pack(FORMAT_VERSION, self.languages, {"bucket_sizes": self._bucket_sizes, "entries": self._entries})

    def tally(self, words: Words, texts: Ints) -> Tally:
        """For these texts of the batch. Handles say nothing, and hashtags only tell the script of a wordless text."""
        starts, ends = words.line_starts[texts], words.line_ends[texts]
        likelihoods = np.zeros((len(texts), len(self.languages)), np.int32)
        letters = np.zeros((len(texts), SCRIPTS), np.int32)
        word_counts = np.zeros(len(texts), np.int32)
        work = int((ends - starts).sum()) // 2
        _tally(work, words.lines, starts, ends, self._table, likelihoods.ravel(), letters.ravel(), word_counts)
        return Tally(likelihoods, letters, word_counts)


def _script(code: int) -> int:
    if code < 0x370 or 0x1E00 <= code < 0x1F00:
        return LATIN
    return ARABIC if 0x600 <= code < 0x780 else OTHER_SCRIPT


def _count_letters(lines: Any, start: int, end: int, letters: Any, row: int) -> None:
    last = lines[end - 1]  # a word keeps to one script, unless it is a Latin name run into Chinese
    if _script(lines[start]) == _script(last) and last < _FIRST_SYLLABLE:
        letters[row + _script(last)] += end - start
        return
    for at in range(start, end):
        letters[row + _script(lines[at])] += 2 if lines[at] >= _FIRST_SYLLABLE else 1


def _add_word(word_hash: int, table: Any, likelihoods: Any, row: int) -> None:
    bucket_starts, entries = table
    bucket = word_hash >> _BUCKET_SHIFT
    for at in range(bucket_starts[bucket], bucket_starts[bucket + 1]):
        entry = int(entries[at])
        if entry >> 16 == word_hash & _REST_OF_HASH:
            likelihoods[row + (entry >> 8 & 0xFF)] += entry & 0xFF


@Kernel
def _tally(lines: Any, starts: Any, ends: Any, table: Any, likelihoods: Any, letters: Any, word_counts: Any) -> int:
    for text in range(len(starts)):
        row = text * (len(likelihoods) // len(starts))
        previous_key = 0
        at = starts[text]
        while at < ends[text]:
            key_end = word_end(lines, at + 1)
            if lines[at] == WORD and key_end > at + 1:
                key = key_of(lines, at + 1, key_end)
                _count_letters(lines, at + 1, key_end, letters, text * SCRIPTS)
                if key != previous_key:  # "la la la la" is one piece of evidence
                    _add_word(short_hash(key), table, likelihoods, row)
                    word_counts[text] += 1
                previous_key = key
            at = next_line(lines, key_end)

        at = starts[text]
        while at < ends[text] and not word_counts[text]:
            key_end = word_end(lines, at + 1)
            if lines[at] == HASHTAG and key_end > at + 1:
                _count_letters(lines, at + 1, key_end, letters, text * SCRIPTS)
            at = next_line(lines, key_end)
    return 0
