"""A correction corrects its post, and a spot check speaks only for what it was drawn from."""

import csv
import io
from random import Random

import pytest

from moodwire.posts.times import HOUR, MINUTE
from tests.services.in_process import NOON

NOTHING = {"negative": 0, "neutral": 0, "positive": 0}


def counts(app, **query):
    return app.get("/v1/sentiment", **query)["counts"]


def standing(app):
    return [(label["post_id"], label["label"]) for label in app.get("/v1/feedback")["items"]]


@pytest.fixture
def corrected(app):
    """Gives the post as it was before, and the id of its label."""
    app.watch("tea")
    app.send({"id": "1", "text": "I love this tea"})
    before = app.get("/v1/posts/1")
    return before, *app.label({"post_id": "1", "label": "negative"})


def test_a_correction_shows_in_the_post_its_counts_and_its_export(app, corrected):
    post = app.get("/v1/posts/1")
    assert (post["label"], post["score"], post["corrected"]) == ("negative", -1, True)
    assert counts(app) == counts(app, topic="tea") == NOTHING | {"negative": 1}
    (row,) = csv.DictReader(io.StringIO(app.http.get("/v1/posts.csv").text))
    assert row["label"] == "negative"


def test_a_correction_survives_rescoring_and_retracting_undoes_it(app, corrected):
    before, label_id = corrected
    app.learn_labels()
    app.rescore()
    assert app.get("/v1/posts/1")["label"] == "negative"
    app.http.delete(f"/v1/feedback/{label_id}")
    assert app.get("/v1/posts/1") == before
    assert counts(app, topic="tea") == NOTHING | {"positive": 1}


def test_a_reset_undoes_every_correction(app, corrected):
    app.http.post("/v1/model/reset")
    assert app.get("/v1/posts/1") == corrected[0]


def test_a_changed_label_replaces_the_earlier(app, corrected):
    app.label({"post_id": "1", "label": "neutral"})
    assert standing(app) == [("1", "neutral")]
    app.label({"text": "I love this tea", "topic": "Tea", "label": "positive"})
    assert standing(app) == [("1", "positive")]
    assert counts(app) == NOTHING | {"positive": 1}


def test_a_changed_label_under_the_same_id_replaces_the_earlier(app):
    for label in ("positive", "negative", "negative"):
        app.label({"id": "mine", "text": "blorf", "label": label})
    assert standing(app) == [(None, "negative")]


def test_a_correction_towards_one_term_leaves_the_others(app):
    for name in ("Acme", "Bolt"):
        app.watch(name)
    app.send({"id": "1", "text": "I really like Acme but Bolt is terrible"})
    app.label({"post_id": "1", "topic": "bolt", "label": "neutral"})
    assert counts(app, topic="Bolt") == NOTHING | {"neutral": 1}
    assert counts(app) == counts(app, topic="Acme") == NOTHING | {"positive": 1}


def test_neither_corrections_nor_a_new_head_raise_an_alert(app):
    app.watch("tea")
    posts = [{"text": f"lovely blorfy tea {n}", "created_at": NOON + n * MINUTE} for n in range(240)]
    ids = app.send(*posts[:180])["ids"]
    app.label(*({"post_id": post_id, "label": "negative"} for post_id in ids[-40:]))
    app.learn_labels()
    app.send(*posts[180:])
    app.alerting.check()
    assert app.count(label="negative") >= 40
    assert app.get("/v1/alerts")["items"] == []


def test_a_series_shows_where_the_head_changed(app):
    app.send({"text": "before", "created_at": NOON})
    app.label({"text": "blorf", "label": "positive"})
    app.learn_labels()
    app.send(*({"text": "after", "created_at": NOON + hours * HOUR} for hours in (1, 2)))
    summary = app.get("/v1/sentiment", interval="1h")
    assert [point["model_changed"] for point in summary["series"]] == [False, True, False]
    assert summary["model_changes"][0]["model"].endswith("+1")


@pytest.fixture
def truths(app):
    """A stream in which Acme's posts are truly negative and Bolt's positive, whatever they say."""
    rng = Random(0)
    for name in ("Acme", "Bolt"):
        app.watch(name)
    brands = ["Acme"] * 200 + ["Bolt"] * 600
    app.send(*({"id": n, "text": f"{brand} is {rng.choice(['great', 'awful'])} {n}"} for n, brand in enumerate(brands)))
    return {str(n): "negative" if brand == "Acme" else "positive" for n, brand in enumerate(brands)}


def review(app, truths, keep=lambda post: True, **query):
    sample = app.get("/v1/review", **query)["items"]
    app.label(*({"post_id": post["id"], "label": truths[post["id"]], "review": True} for post in sample if keep(post)))


def audited(app, **query):
    return app.get("/v1/sentiment", **query)["audited"]


def test_a_spot_check_gives_the_true_shares(app, truths):
    assert audited(app) is None
    review(app, truths)
    found = audited(app)
    negative = found["shares"]["negative"]
    assert found["labels"] == 200
    assert negative["low"] < negative["estimate"] < negative["high"] < negative["low"] + 0.13
    assert negative["estimate"] == pytest.approx(0.25, abs=0.13)  # five standard errors
    assert audited(app, topic="Bolt")["shares"]["positive"]["estimate"] > 0.95


@pytest.mark.parametrize("selection", [{"topic": "Acme"}, {"label": "negative"}, {"q": "awful"}])
def test_reviewing_one_selection_says_nothing_of_a_wider_one(app, truths, selection):
    review(app, truths, limit=100, **selection)
    assert audited(app, **selection)["labels"] == 100
    assert audited(app) is None
    assert not any(label["fair"] for label in app.get("/v1/feedback")["items"])


def test_reviewing_one_selection_leaves_the_audit_of_the_whole_as_it_was(app, truths):
    review(app, truths)
    before = audited(app)
    review(app, truths, topic="Acme")
    app.label({"post_id": "5", "label": "negative"})
    assert audited(app) == before


def test_labelling_only_the_mistakes_of_a_sample_gives_no_audit(app, truths):
    review(app, truths, keep=lambda post: post["label"] != truths[post["id"]])
    assert audited(app) is None


def test_an_audit_widens_and_then_lapses_as_new_posts_come(app, truths):
    review(app, truths)
    before = audited(app)["shares"]["negative"]
    app.send(*["Acme again"] * 40)
    assert audited(app)["shares"]["negative"]["high"] > before["high"] + 0.02
    app.send(*["Acme again"] * 400)
    assert audited(app) is None


def test_accuracy_is_of_reviews_alone(app, truths):
    app.label({"post_id": "1", "label": "negative"})
    app.learn_labels()
    assert app.get("/v1/model")["accuracy"] is None
    review(app, truths, limit=50)
    app.learn_labels()
    model = app.get("/v1/model")
    assert (model["reviews"], model["accuracy"] is not None) == (50, True)
