import pytest

from moodwire.errors import InvalidInput
from moodwire.text.search import fingerprints, parse_query


def finds(query, text):
    return parse_query(query).matches(*fingerprints([text]))


@pytest.mark.parametrize(
    ("query", "found", "not_found"),
    [
        ("lost bag", "my BAG is lost!", "lost my keys"),
        ("lost AND bag", "bag lost", "lost and found"),
        ("lost, bag?", "bag lost", "lost"),
        ('"lost bag"', "another lost bag", "bag lost"),
        ("“lost bag”", "another lost bag", "bag lost"),
        ("lost bag OR delay", "a delay", "a bag"),
        ("bag -lost", "my bag", "lost bag"),
        ('bag -"lost bag"', "bag, lost", "lost bag"),
        ("-lost", "found", "lost"),
        ('"OR"', "this or that", "this and that"),
        ("AT&T", "AT&amp;T again", "at t"),
        ("C++", "I like c++.", "28 C"),
        ("cat", "Cat's milk", "concatenate"),
        ("кот", "Мой КОТ спит", "который"),
        ("fail", "#Fail", "failure"),
        ("#fail", "what a #FAIL", "fail"),
        ("@united", "hi @United", "united we stand"),
        ("😡", "no😡😡", "no😀"),
        (":(", "oh :-(", "oh :)"),
        ("很好", "这个很好吃", "很不好"),
        ("cafe", "CAFÉ time", "cafeteria"),
        ("iphone", "j'adore l'iPhone", "j'adore"),
        ("¿envío?", "el envio llegó", "lo envié"),
        ("مصر", "الطقس جميل بمصر", "مصري"),
        ("الأهلي", "مبروك للاهلى", "أهلا"),
        ("بيروت", "وببيروت أيضا", "بيت"),
        ("خدمة", "والخدمه سيئة", "خادمة"),
        ('"دوري الأبطال"', "في دوري الابطال", "الأبطال في الدوري"),
        ("अच्छा", "बहुत अच्छा", "बहुत अच्छी"),
        ("อร่อย", "อาหารอร่อยมาก", "อาหารมาก"),
        ("100%", "100% sure", "100 ways"),
        ("don't", "I don’t know", "I do know"),
    ],
)
def test_a_query_finds_what_it_says(query, found, not_found):
    assert finds(query, found)
    assert not finds(query, not_found)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ('"lost bag', "never closed"),
        ("lost OR", "each side"),
        ("bag (lost OR late)", "brackets"),
        ("https://example.com", "links"),
        ("a " * 21, "at most 20"),
    ],
)
def test_a_query_that_cannot_be_honoured_is_refused(query, cause):
    with pytest.raises(InvalidInput, match=cause):
        parse_query(query)
