"""Text in other scripts and languages than English."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodwire.text.characters import fold
from moodwire.text.cleaning import Cleaner, plain_cleaner


def words(cleaner, text):
    return " ".join(word for unit in cleaner.units([text])[0] for word in unit.words)


def keys(cleaner, text):
    return [unit.key for unit in cleaner.units([text])[0]]


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("es", "¡Feliz AÑO, papá!", "¡ feliz año , papá !"),
        ("es", "an\u0303o E\u0301L", "año él"),
        ("de", "schön schon Straße", "schön schon straße"),
        ("fr", "j'adore l’iPhone dont qu'il aujourd'hui", "j' adore l' iphone dont qu' il aujourd'hui"),
        ("it", "dell'Italia c'è", "dell' italia c' è"),
        ("en", "do n't, o'clock, O'Brien, I'm", "do not , o'clock , o'brien , i'm"),
        ("ar", "جَمِيلٌ جمـــيل أنا", "جميل جميل أنا"),
        ("ru", "Мой мои", "мой мои"),
        ("tr", "İyi", "iyi"),
        ("hi", "यह फ़िल्म अच्छी है", "यह फ़िल्म अच्छी है"),
        ("th", "ไม่ดีiPhone", "ไ ม่ ดี iphone"),
        ("ja", "映画が好き", "映 画 が 好 き"),
        ("es", "m̶a̶l̶o̶", "malo"),
    ],
)
def test_words_keep_what_tells_them_apart(language, text, expected):
    assert words(Cleaner({}, language), text) == expected


@pytest.mark.parametrize(
    ("one", "other"), [("Pokémon", "pokemon"), ("Poke\u0301mon", "POKEMON"), ("#Nestlé", "nestle"), ("أَبل", "ابل")]
)
@pytest.mark.parametrize("language", ["en", "es"])
def test_keys_ignore_accents_in_every_language(language, one, other):
    assert keys(Cleaner({}, language), one) == keys(plain_cleaner(), other)


def test_a_vocabulary_of_format_1_gets_the_words_that_it_learnt():
    assert words(Cleaner({}, "fr", latin_only=True), "j'adore l'été अच्छी ไม่ดี") == "j'adore l'ete अच छ ไม ด"


@given(st.text(st.characters(categories=["L", "N", "P", "Zs"], max_codepoint=0xD7A3), max_size=30))
def test_decomposed_text_folds_as_composed_text_does(text):
    assert fold(unicodedata.normalize("NFD", text)) == fold(unicodedata.normalize("NFC", text))
