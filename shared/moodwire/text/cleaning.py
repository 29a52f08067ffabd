"""From raw texts to the units and words that the model reads."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from functools import cache
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from moodwire.arrays import Ints, offsets_of
from moodwire.text import scanner
from moodwire.text.cache import WordCache
from moodwire.text.characters import HAN, CharacterKinds, chinese_cutter, fold, key_letters, without_accents
from moodwire.text.spelling import LONGEST_TAG, NO_WORD
from moodwire.text.word_table import Codes, Table, build_table, code_points, keys_of

_MOST_OUTPUT_A_CHARACTER = 12
_NO_SPANS = np.zeros(0, np.int64)


class Kind(StrEnum):
    WORD = chr(scanner.WORD)
    HASHTAG = chr(scanner.HASHTAG)
    HANDLE = chr(scanner.HANDLE)
    CASHTAG = chr(scanner.CASHTAG)
    SIGN = chr(scanner.SIGN)  # an emoji, emoticon or number
    PUNCTUATION = chr(scanner.MARK)


class Unit(NamedTuple):
    """One thing that the author wrote. Names are matched by `key`, which has no accents; the model reads `words`."""

    kind: Kind
    key: str
    words: tuple[str, ...]

    @classmethod
    def of_line(cls, line: str) -> "Unit":
        key, *words = line[1:].split(" ")
        return cls(Kind(line[0]), key, tuple(words))


_AUXILIARIES = "do does did is are was were has have had could would should must need".split()
_NEGATED = {verb: f"{verb} not" for verb in _AUXILIARIES}
_NEGATED |= {"ca": "can not", "wo": "will not", "ai": "is not", "": "not"}
_CONTRACTIONS = {stem + ending: read for stem, read in _NEGATED.items() for ending in ("n't", "nt")}
_CONTRACTIONS["cannot"] = "can not"
# French and Italian words that lose their vowel and lean on the next, as in "l'iPhone".
_ELISIONS = """c' d' j' l' m' n' s' t' qu' jusqu' lorsqu' puisqu'
    un' all' dall' dell' nell' sull' quell' quest' nessun' anch' com' cos' dov' senz' tutt'""".split()


def _faces(mouths: str) -> dict[str, str]:
    """Each way to write a face with one of these mouths, and what it is read as."""
    parts = product(":;=", ("", "-", "'", "^"), mouths)
    return {eyes + nose + mouth: eyes.replace("=", ":") + nose.strip("-") + mouth for eyes, nose, mouth in parts}


_FREE_FACES = _faces(")(") | {"<3": "<3", "</3": "</3", "^^": "^", ">.<": ">.<", ">_<": ">_<"}
_FREE_FACES |= {f"{eye}{'_' * width}{eye}": f"{eye}_{eye}" for eye in "^-" for width in (1, 2, 3)}
_LONE_FACES = _faces("/\\|dpos][") | {"(:": "(:", "):": "):"}


def _scanner_tables(
    counts: Mapping[str, int], contractions: Mapping[str, str], elisions: Sequence[str]
) -> tuple[Table, Codes, Codes]:
    """The spellings that the scanner knows, the phrases that it reads some of them as, and the letters of keys."""
    frequencies = np.fromiter(counts.values(), float, len(counts))
    costs = dict(zip(counts, (1000 * np.log(frequencies.sum() / frequencies)).tolist(), strict=True))
    costs |= {word: costs.get(word, NO_WORD) for word in contractions}
    costs |= dict.fromkeys(elisions, scanner.ELISION)
    costs |= dict.fromkeys(_FREE_FACES, scanner.FREE_FACE)
    costs |= dict.fromkeys(_LONE_FACES, scanner.LONE_FACE)

    phrases = "".join(phrase.ljust(scanner.SLOT, "\0") for phrase in scanner.STAND_INS)
    spans = {}
    for written, read in {**contractions, **_FREE_FACES, **_LONE_FACES}.items():
        spans[written] = (len(phrases), len(phrases) + len(read))
        phrases += read

    words = [*spans, *(word for word in costs if word not in spans)]
    read_spans = np.zeros((len(words), 2))
    read_spans[: len(spans)] = list(spans.values())
    spellings = build_table(keys_of(words), [costs[word] for word in words], *read_spans.T)
    return spellings, code_points(phrases), key_letters()


class Cleaner:
    def __init__(self, counts: Mapping[str, int], language: str, *, latin_only: bool = False) -> None:
        """`counts` says which words there are, for splitting hashtags and shortening stretched letters.

        `latin_only` is for a vocabulary of model format 1, whose words were all cut by the rules of English.
        """
        self._as_english = latin_only or language == "en"  # where an accent seldom tells two words apart
        self._cut_chinese = chinese_cutter() if language == "zh" else None
        self.kinds = CharacterKinds(latin_only=latin_only, han_is_unspaced=language == "ja")
        self._units = WordCache(Unit.of_line, 8_000)
        contractions = _CONTRACTIONS if self._as_english else {}
        self._tables = _scanner_tables(counts, contractions, () if latin_only else _ELISIONS)

    def scan(self, texts: Sequence[str], spans: Ints = _NO_SPANS, *, are_folded: bool = False) -> tuple[Codes, Ints]:
        """The scanner's lines for all the texts, and where each text's start."""
        if not are_folded:
            texts = list(map(fold, texts))
        if cut := self._cut_chinese:
            texts = [HAN.sub(lambda run: f" {' '.join(cut(run[0]))} ", text) for text in texts]
        codes = code_points("".join(texts))
        if self._as_english:
            codes = without_accents(codes)
        self.kinds.meet(codes)

        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        word = np.empty(lengths.max(initial=0) + 1, np.int32)
        split_plan = np.empty(2 * LONGEST_TAG + 2, np.int64)
        out = np.empty(_MOST_OUTPUT_A_CHARACTER * len(codes) + 1, np.int32)
        out_offsets = np.empty(len(texts) + 1, np.int64)
        offsets, scratch = offsets_of(lengths), (word, split_plan)
        size = scanner.scan(
            len(codes), codes, offsets, self.kinds.table, self._tables, scratch, out, out_offsets, spans
        )
        return out[:size], out_offsets

    def lines(self, texts: Sequence[str]) -> list[list[str]]:
        out, offsets = self.scan(texts)
        scanned = out.tobytes().decode("utf-32-le")
        return [scanned[start:end].split("\n")[:-1] for start, end in pairwise(offsets.tolist())]

    def units(self, texts: Sequence[str]) -> list[list[Unit]]:
        return [list(map(self._units.__getitem__, lines)) for lines in self.lines(texts)]

    def units_in(self, scanned: Codes) -> list[Unit]:
        """The units in a stretch of what `scan` gave."""
        lines = scanned.tobytes().decode("utf-32-le").split("\n")[:-1]
        return list(map(self._units.__getitem__, lines))

    def segments(self, letters: str) -> list[str]:
        """The words in a run of letters: itself, unless it is Chinese."""
        return self._cut_chinese(letters) if self._cut_chinese and HAN.search(letters) else [letters]


@cache
def plain_cleaner() -> Cleaner:
    """Knows no words, so it cuts a name or a query the same way whatever models are loaded."""
    return Cleaner({}, "und")
