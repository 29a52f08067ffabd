from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodwire.arrays import offsets_of
from moodwire.kernels import Kernel, compiling
from moodwire.models.interface import encode_texts
from moodwire.models.ngrams import hashed_ngrams
from moodwire.text.cache import WordCache
from moodwire.text.search import fingerprints
from moodwire.text.word_table import keys_of, word_hash
from moodwire.text.words import TERM, UNIT


def words(model, text):
    return " ".join(word for unit in model.lexicon.cleaner.units([text])[0] for word in unit.words)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I don’t, can't and WONT", "i do not , can not and will not"),
        ("it isn`t", "it is not"),
        ("fish &amp; chips &amp;amp; peas &lt;3", "fish & chips & peas <3"),
        ("this&nothing", "this & nothing"),
        ("see https://example.com/a?b=c and(http://x.co/y", "see and ("),
        ("nowhttps://x.co/y #taghttp://x.co ok:", "now # tag ok :"),
        ("@Some_One's mail", "<handle> 's mail"),
        ("yessss coooool", "yes cool"),
        ("#BestDayEver #worstserviceever #DontCare", "# best day ever # worst service ever # do not care"),
        ("#bitcoin #Pellam $BTC", "# bitcoin # pellam <cashtag>"),
        ("ok👍🏿👍 ❤️ 🤷🏽‍♂️", "ok 👍 👍 ❤ 🤷"),
        ("😂😂😂😂😂", "😂 😂"),
        ("ｗｉｄｅ 𝐛𝐨𝐥𝐝 café cafe\u0301 zero\u200bwidth", "wide bold cafe cafe zerowidth"),
        ("nice:-))) but note:Do 10:30", "nice :) but note : do <number>"),
        ("what?!?! wait.... 10/10", "what ?! wait ... 10 / 10"),
    ],
)
def test_cleaning(model, text, expected):
    assert words(model, text) == expected


def test_terms_are_lemmas_without_stop_words(model):
    assert [term for _, term in model.lexicon.terms(["The flights were #delayed by @them"])[0] if term] == [
        "flight",
        "delay",
    ]


@given(st.text(max_size=60))
def test_any_text_has_one_unit_hash_for_each_unit(model, text):
    read = model.lexicon.words([text])
    assert (read.table[:, UNIT] != 0).sum() == len(read.units(0))


def test_word_cache_stays_bounded():
    cache = WordCache(str.upper, 10)
    assert [cache[f"w{n}"] for n in range(100)] == [f"W{n}" for n in range(100)]
    assert cache["x" * 1000] == "X" * 1000
    assert len(cache) <= 10
    assert "x" * 1000 not in cache


AWKWARD = [
    "www",
    "Good",
    "http://",
    "a1",
    "10",
    "100",
    "ooo",
    "n't",
    "'s",
    "é",
    "😀",
    "🇺",
    "ﷺ",
    "l'",
    "ด",
    "\u0e35",
    "\u0940",
    "\u0301",
    *"@#$._,!?:;<3-/)D '",
]


@given(st.lists(st.lists(st.sampled_from(AWKWARD), max_size=8).map("".join), max_size=8))
def test_kernels_agree_compiled_and_interpreted(model, texts):
    """Interpreted, an index out of bounds raises; compiled, it would not."""
    lexicon = model.lexicon

    def everything():
        inputs = encode_texts(model, texts, ["good"] * len(texts))
        ngrams = hashed_ngrams(inputs["word_hashes"], offsets_of(inputs["word_counts"]))
        searched = np.array(list("".join(fingerprints(texts)).encode()))
        return lexicon.words(texts).table, searched, *inputs.values(), *ngrams, ngrams.times(model.fusion.ngram_weights)

    with compiling():
        compiled = everything()
    with patch.object(Kernel, "__call__", lambda kernel, _, *arguments: kernel.interpreted(*arguments)):
        for one, other in zip(everything(), compiled, strict=True):
            np.testing.assert_allclose(one, other, rtol=0, atol=1e-5)
    units, terms = (column[column > 0].tolist() for column in compiled[0][:, [UNIT, TERM]].T)
    assert units == [word_hash(unit.key) for own in lexicon.cleaner.units(texts) for unit in own]
    assert terms == [word_hash(term) for words in lexicon.terms(texts) for _, term in words if term]


def test_no_two_known_words_share_a_key(model):
    words = list({*model.lexicon.vocabulary.counts, *model.encoder.pieces})
    assert len(set(keys_of(words).tolist())) == len(words)
