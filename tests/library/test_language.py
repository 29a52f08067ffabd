import json
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodwire.text.language import LanguageDetector
from moodwire.text.language_tags import tagged_language

SENTENCES = {
    "en": "The delivery was late again and nobody answers the phone",
    "es": "El pedido llegó tarde otra vez y nadie contesta el teléfono",
    "pt": "A entrega atrasou de novo e ninguém atende o telefone",
    "fr": "La livraison est encore en retard et personne ne répond",
    "de": "Die Lieferung kam wieder zu spät und niemand geht ans Telefon",
    "it": "La consegna è di nuovo in ritardo e nessuno risponde",
    "ar": "الطلب تأخر مرة أخرى ولا أحد يرد على الهاتف",
}


@pytest.fixture(scope="module")
def detect(model):
    detector = LanguageDetector("en", SENTENCES.keys())

    def languages(*texts, tag=None):
        return detector.languages(texts, [tag] * len(texts), model.lexicon.words(texts))

    return languages


def test_each_readable_language_is_told_by_its_words(detect):
    assert detect(*SENTENCES.values()) == list(SENTENCES)


@pytest.mark.parametrize("respell", [str.upper, str.lower, lambda text: unicodedata.normalize("NFD", text)])
def test_case_and_decomposed_accents_make_no_difference(detect, respell):
    assert detect(*map(respell, SENTENCES.values())) == list(SENTENCES)


def test_two_words_are_enough(detect):
    texts = ["muy bueno", "muito ruim", "trop nul", "sehr schlecht", "che schifo", "سيء جدا"]
    assert detect(*texts) == ["es", "pt", "fr", "de", "it", "ar"]


@pytest.mark.parametrize("tag", ["en", "es", "de-AT", "nl", "ja", "ar", "gl"])
def test_a_clear_text_beats_its_tag(detect, tag):
    assert detect(SENTENCES["en"], SENTENCES["fr"], SENTENCES["ar"], tag=tag) == ["en", "fr", "ar"]


@pytest.mark.parametrize("tag", ["en", "es", "pt", "ar", "nl", "ja"])
def test_a_tag_decides_where_the_text_does_not(detect, tag):
    assert detect("ok", "😍", "Netflix!!", tag=tag) == [tag] * 3


@pytest.mark.parametrize("tag", ["hi", "ur"])
def test_a_romanised_post_keeps_its_tag(detect, tag):
    assert detect("ye phone to bahut hi bekaar hai", tag=tag) == [tag]


def test_a_few_latin_words_are_not_chinese_whatever_the_tag(detect):
    assert detect("very good food", "iPhone Pro Max 很好用", "OK", tag="zh") == ["en", "zh", "zh"]


def test_a_tag_tells_galician_from_its_kin(detect):
    assert detect("O pedido chegou tarde outra vez e non hai resposta", tag="gl") == ["gl"]


@pytest.mark.parametrize(
    "text",
    [
        "Los Angeles", "Cristiano Ronaldo!!", "Real Madrid 😍", "Sunset @ Los Angeles, California", "Deutsche Bank",
        "Poke\u0301mon", "Happy Cinco de Mayo everyone", "lol ಠ_ಠ", "Zorblax quibnar is the worst", "glorptastic",
        "great game by محمد صلاح tonight", "@la_casa_de_papel #lacasadepapel",
    ],
)  # fmt: skip
def test_a_name_does_not_make_a_post_foreign(detect, text):
    assert detect(text) == ["en"]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("今日はとても楽しかったです", "ja"), ("分量比较足", "zh"), ("정말 좋아요", "ko"), ("Это ужасный сервис", "ru"), ("อาหารอร่อยมาก", "th"),
        ("यह फिल्म बहुत अच्छी है", "hi"), ("השירות היה נורא", "he"), ("این خیلی بد است", "fa"), ("یہ بہت برا ہے", "ur"),
        ("Mtandao wenu umekuwa mbovu wiki nzima", "sw"), ("#الجزائر_اليوم", "ar"),
    ],
)  # fmt: skip
def test_other_scripts_and_rarer_languages_are_named(detect, text, language):
    assert detect(text) == [language]


def test_unread_languages_are_seldom_taken_for_readable_ones(detect):
    lines = (Path(__file__).parents[1] / "cases" / "unread-languages.jsonl").read_text("utf-8").splitlines()
    found = detect(*(json.loads(line)["text"] for line in lines))
    assert sum(language in SENTENCES for language in found) <= 0.08 * len(found)


def test_a_post_with_nothing_to_read_has_no_language(detect):
    assert detect("", "@someone https://example.com ...", tag="es") == [None, None]


@given(st.lists(st.sampled_from([*SENTENCES.values(), "", "好", "Los Angeles", "çok kötü"]) | st.text(), max_size=6))
def test_a_language_does_not_depend_on_the_batch(detect, texts):
    assert detect(*texts) == [detect(text)[0] for text in texts]


@pytest.mark.parametrize(
    ("tag", "language"),
    [
        ("pt-BR", "pt"), ("EN_us", "en"), ("spa", "es"), ("German", "de"), ("Français", "fr"), ("in", "id"),
        ("Spanish (Mexico)", "es"), ("und", None), ("qme", None), ("unknown", None), ("n/a", None), ("<b>", None),
    ],
)  # fmt: skip
def test_tags_are_read_as_platforms_and_exports_write_them(tag, language):
    assert tagged_language(tag) == language
