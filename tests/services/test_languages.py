"""A mixed stream through the gateway and the store."""

from tests.services.in_process import NOON

FRAMES = {
    "en": "the zephyrine kometta is over my {} tonight",
    "es": "el zephyrine kometta pasa por la {} esta noche",
}
PLACES = {
    "en": "house city street school garden river",
    "es": "casa ciudad calle escuela playa montaña",
}


def send(app, *texts):
    app.send(*({"id": text, "text": text, "created_at": NOON} for text in texts))


def test_a_watch_term_counts_its_posts_across_languages(app):
    app.watch("iPhone", spellings=["ايفون"])
    send(app, "my iPhone is great", "je déteste l'iPhone", "عندي مشكلة بالآيفون", "mijn iPhone is alweer kapot")
    assert app.get("/v1/sentiment", topic="iPhone")["languages"] == {"en": 1, "fr": 1, "ar": 1, "nl": 1}


def test_a_term_saved_later_finds_the_same_posts(app):
    send(app, "Apples Preise sind wirklich zu hoch", "Apples are my favourite fruit", "c'est la faute d'Apple")
    app.watch("Apple")
    assert app.get("/v1/sentiment", topic="Apple")["languages"] == {"de": 1, "fr": 1}


def test_a_topic_has_its_founders_from_each_language(app):
    send(app, *(FRAMES[language].format(place) for language in FRAMES for place in PLACES[language].split()))
    app.learn_topics()
    (topic,) = app.get("/v1/topics")["items"]
    assert app.get("/v1/sentiment", topic_id=topic["id"])["languages"] == {"en": 6, "es": 6}


def test_phrases_have_no_stop_words_and_none_of_a_skipped_post(app):
    send(app, *(f"la atención al cliente de la {place} es un desastre" for place in PLACES["es"].split()))
    send(app, *(f"de trein van {hour} uur heeft weer een vertraging" for hour in ("zes", "acht", "negen")))
    assert {item["term"] for item in app.get("/v1/terms", lang="es")["items"]} == {"atención al cliente", "desastre"}
    assert app.get("/v1/terms", lang="nl")["items"] == []


def test_a_term_is_not_among_its_own_phrases_however_it_is_spelt(app):
    app.watch("Iberia", spellings=["Telefónica"])
    send(app, *(f"telefonica es un desastre en la {place}" for place in PLACES["es"].split()))
    assert [item["term"] for item in app.get("/v1/terms", topic="Iberia")["items"]] == ["desastre"]


def test_an_erased_word_leaves_its_topic_with_its_accents(app):
    posts = [f"el zéphyrine kometta pasa por la {place} esta noche" for place in PLACES["es"].split()]
    send(app, *posts)
    app.learn_topics()
    assert "zéphyrine" in app.get("/v1/topics")["items"][0]["terms"]
    app.send(*({"id": post, "deleted": True} for post in posts))
    send(app, "el kometta pasa por la casa de mi madre")
    app.learn_topics()
    assert "zéphyrine" not in app.get("/v1/topics/1")["terms"]
