import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodwire.posts.records import RecordReader
from moodwire.text.repair import repair, span_as_sent
from tests.support import EVERYDAY

SAMPLE = "I don’t like the café 😡"


@pytest.mark.parametrize(
    "damaged",
    [
        SAMPLE.encode().decode("latin-1"),
        SAMPLE.encode().decode("cp1252"),
        SAMPLE.encode().decode("mac-roman"),
        SAMPLE.encode().decode("latin-1").encode().decode("latin-1"),
        repr(SAMPLE.encode()),
        unicodedata.normalize("NFD", SAMPLE),
        "I don<U+2019>t like the caf<U+00E9> <U+0001F621>",
        "I don<e2><80><99>t like the café <ed><U+00A0><U+00BD><ed><U+00B8><U+00A1>",
        "I don&rsquo;t like the caf&amp;eacute; &#128545;",
        "I don&#x2019;t like the café &#55357;&#56865;",
        "I don\x92t like the café 😡",
    ],
    ids=ascii,
)
def test_damage_is_undone(damaged):
    assert repair(damaged) == SAMPLE


def test_half_an_emoji_becomes_the_replacement_character():
    assert repair("\ude00 superb \ud83d") == "\ufffd superb \ufffd"


@pytest.mark.parametrize(
    "text",
    [
        "AT&T and R&D; fish & chips", "https://example.com/?a=1&copy=2&reg=3", "<3 you <b>lots</b> <ed> <U+>",
        "b'day party at Ann's", "“Naïve” — déjà vu… ﬁne ｗｉｄｅ \u2126", "NÃO É SÓ ISSO", "«PERCHÉ»", "Привет, Россия",
        "C:\\new\\table", "👨‍👩‍👧 ❤️ 1️⃣", "a\r\nb\tc", "مُحَمَّد", "\u0958 \uf900", "I love it &notanentity;",
    ],
    ids=ascii,
)  # fmt: skip
def test_clean_text_is_untouched(text):
    assert repair(text) == text


def test_everyday_posts_are_untouched():
    assert list(map(repair, EVERYDAY)) == EVERYDAY


PIECES = [
    "&",
    "amp;",
    "lt;",
    "#39;",
    "<U+0026>",
    "<c3>",
    "<a9>",
    "b'",
    "'",
    "\\x26",
    "Ã",
    "©",
    "e",
    "\u0301",
    "\ud83d",
    " ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_a_second_repair_changes_nothing(text):
    assert repair(repair(text)) == repair(text)


def test_the_reader_keeps_the_text_as_sent_only_if_it_was_repaired():
    read = RecordReader()
    assert [read(text)[0].as_sent for text in ("AT&amp;T", "AT&T")] == ["AT&amp;T", None]


@pytest.mark.parametrize(("word", "as_sent"), [("awful", "awful"), ("😡", "&#128545;"), ("fish", "fish")])
def test_a_word_is_found_in_the_text_as_sent(word, as_sent):
    sent = "fish &amp; chips &#128545; awful!"
    start = repair(sent).index(word)
    assert sent[slice(*span_as_sent(sent, repair(sent), start, start + len(word)))] == as_sent


def test_an_explanation_points_into_the_text_as_sent(analyzer):
    sent = "fish &amp; chips &amp; peas were awful"
    strongest = analyzer.score([sent], explain=True)[0]["explanation"][0]
    assert sent[strongest["start"] : strongest["end"]] == "awful"
