import pytest

import moodwire
from moodwire.watch.suggestions import count_tags, suggest_spellings


def terms_in(router, terms, post):
    (result,) = moodwire.Analyzer(router, terms).score([post])
    return [verdict["topic"] for verdict in result["targets"]]


@pytest.mark.parametrize(
    ("term", "mention", "look_alike"),
    [
        ("C++", "I write c++ daily", "it is 28 C today"),
        ("C#", "C# is fine", "vitamin C #health"),
        (".NET", "we moved to .NET", "it is over. Net income fell"),
        ("Disney+", "watching Disney+ now", "a trip to Disney"),
        ("H&M", "shopping at H&amp;M", "hm, maybe"),
        ("H&M", "#HM haul", "hm"),
        ("U.S.", "back in the U.S. now", "come with us"),
        ("Yahoo!", "yahoo mail is down", "yahoos"),
        ("Coca-Cola", "a cocacola please", "cola"),
        ("Pokémon", "my pokemon cards", "poke mon"),
        ("Loreal", "I like L'Oréal", "I like Oreal"),
        ("مصر", "الطقس جميل بمصر", "هو مصري"),
        ("الأهلي", "مبروك للاهلى", "اشتقت إلى أهلي"),
        ("آيفون", "اشتريت الجهاز وبالايفون مشكلة", "اشتريت سيفون"),
        ("طيران ناس", "شكرا لطيران ناس", "ناس في الطيران"),
        ("#مصر", "صباح الخير #مصر", "صباح الخير بمصر"),
        ("Apple", "Apples Preise sind wirklich zu hoch", "Apples are my favourite fruit"),
        ("Deutsche Bahn", "Deutsche Bahns neue App ist nicht gut", "die deutsche Autobahn ist nicht gut"),
    ],
)
def test_a_term_matches_its_own_spelling_only(router, term, mention, look_alike):
    assert terms_in(router, [term], mention) == [term]
    assert terms_in(router, [term], look_alike) == []


def test_an_exclusion_applies_to_a_post_whose_topic_names_the_term(router):
    analyzer = moodwire.Analyzer(router, ["bitcoin=-bitcoin cash"])
    excluded, kept = analyzer.score(["bitcoin cash is great", "it is great"], topic="Bitcoin")
    assert (excluded["topic"], excluded["targets"], excluded["excluded"]) == ("Bitcoin", [], True)
    assert "excluded" not in kept


def test_the_order_of_the_terms_changes_no_result(router):
    terms, post = ["Acme Air", "Acme", "Bolt"], "Bolt is vile but I love Acme Air"
    forwards, backwards = (moodwire.Analyzer(router, order).score([post]) for order in (terms, terms[::-1]))
    assert forwards == backwards
    assert forwards[0]["topic"] == "Bolt"


def test_an_explanation_leaves_out_the_spelling_of_its_term(router):
    (result,) = moodwire.Analyzer(router, ["bitcoin=#btc"]).score(["#btc is awful"], explain=True)
    assert result["explanation"][0]["text"] == "awful"
    assert "#btc" not in [word["text"] for word in result["explanation"]]


def test_a_missed_handle_is_suggested():
    tags = count_tags(["@SouthwestAir hi", "@southwestair @SouthwestAir", "@united"])
    assert suggest_spellings(moodwire.WatchTerm("Southwest"), tags)[0].spelling == "@SouthwestAir"
