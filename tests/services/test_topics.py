from random import Random

import pytest

from moodwire.posts.times import DAY, now
from moodwire.topics.lsi import OnlineLsi
from moodwire_services.featurizer import topic_learning
from tests.support import chatter, saying

COMET, STRIKE = "Zephyrine Kometta", "Vorlax dockstrike"


@pytest.fixture
def app(on_each_database):
    return on_each_database


@pytest.fixture
def stream(app, model):
    """Sends posts on some subjects among chatter, and has the learner read them."""
    rng = Random(0)

    def send(*subjects, each=30, others=150):
        texts = [text for words in subjects for text in saying(words, each, model.lexicon, rng.random())]
        texts += chatter(others, model.lexicon, rng.random())
        rng.shuffle(texts)
        app.send(*texts)
        app.learn_topics()

    return send


def listed(app, **filters):
    return {topic["name"]: topic for topic in app.get("/v1/topics", posts=False, **filters)["items"]}


def topic_of(app, text):
    return app.post_items("/v1/sentiment/batch", [text])["results"][0]["topic_id"]


def test_edits_outlast_a_restart_and_a_long_silence(app, stream, monkeypatch):
    stream(COMET, STRIKE, "Quillix brantor")
    comet, strike, spam = (listed(app)[name]["id"] for name in (COMET, STRIKE, "Quillix brantor"))
    app.http.patch(f"/v1/topics/{comet}", json={"name": "The comet"}).raise_for_status()
    app.http.patch(f"/v1/topics/{spam}", json={"muted": True}).raise_for_status()
    merged = app.http.post(f"/v1/topics/{strike}/merge", json={"into": comet}).json()
    assert merged == {"id": comet, "name": "The comet", "muted": False, "merged_ids": [strike]}

    app.learn_topics()
    monkeypatch.setattr(topic_learning, "now", lambda: now() + 30 * DAY)
    app.learn_topics()
    app.restart()
    stream(COMET, STRIKE, "Quillix brantor")
    assert {name: topic["count"] for name, topic in listed(app).items()} == {"The comet": pytest.approx(120, abs=5)}
    assert topic_of(app, STRIKE) == comet
    assert listed(app, muted="include")["Quillix brantor"]["muted"]


def test_a_name_can_be_given_back(app, stream):
    stream(COMET)
    assert app.http.patch("/v1/topics/1", json={"name": "<b>Ours</b>"}).json()["name"] == "<b>Ours</b>"
    assert app.http.patch("/v1/topics/1", json={"name": None}).json()["name"] == COMET


def test_bad_edits_are_refused(app, stream):
    stream(COMET)
    for body in ({}, [], {"name": "x" * 81}, {"muted": "yes"}, {"colour": "red"}):
        assert app.http.patch("/v1/topics/1", json=body).status_code == 422, body
    assert app.http.patch("/v1/topics/9", json={"muted": True}).status_code == 404
    assert app.http.post("/v1/topics/9/merge", json={"into": 1}).status_code == 404
    assert app.http.post("/v1/topics/1/merge", json={"into": 9}).status_code == 422


def test_a_breakout_raises_an_alert_unless_its_topic_is_muted(app, stream):
    stream(COMET, STRIKE, each=6, others=900)
    app.http.patch(f"/v1/topics/{topic_of(app, STRIKE)}", json={"muted": True}).raise_for_status()
    stream(COMET, STRIKE, each=100)
    (alert,) = app.get("/v1/alerts", kind="topic")["items"]
    assert alert["topic"] == COMET
    assert alert["posts"] and all(COMET in post["text"] for post in alert["posts"])
    assert [name for name, topic in listed(app, muted="include").items() if topic["trending"]] == [COMET]


def test_a_campaign_founds_no_topic(app, stream):
    prizes = "phone laptop camera bicycle guitar kettle jacket tablet".split()
    app.send(*(f"Follow Zorblax and share this post today for your chance to win a brand new {one}" for one in prizes))
    stream()
    assert listed(app) == {}


def test_a_restarted_learner_has_its_lsi(app, stream, monkeypatch):
    stream(COMET, others=300)
    app.restart()
    known = []
    monkeypatch.setattr(OnlineLsi, "observe", lambda lsi, rows: known.append(lsi.posts))
    stream(COMET)
    assert known == [pytest.approx(330, abs=10)]


def test_similar_posts_need_share_no_word_or_language(app):
    texts = {
        "a/1": "the airline lost my luggage",
        "bag": "suitcase missing after the flight",
        "es": "La compañía aérea perdió mi maleta en el vuelo",
        "cake": "a lovely recipe for lemon cake",
    }
    app.send(*({"id": post_id, "text": text} for post_id, text in texts.items()))

    def similar(**filters):
        return {post["id"] for post in app.get("/v1/posts/a/1/similar", **filters)["items"]}

    assert similar() == {"bag", "es"}
    assert similar(lang="es") == {"es"}
    assert app.http.get("/v1/posts/none/similar").status_code == 404
