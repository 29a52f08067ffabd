"""What release 0.1.0 stored opens whole. `make_fixtures.py` says what is in each fixture."""

import json
import time
from contextlib import ExitStack

import pytest

import moodwire
from tests.launchers import Service, eventually
from tests.release.conftest import FIXTURES, FOR_EVER
from tests.services.records import produce

FIGURES = ("count", "counts", "skipped", "mean_score")


def answers(server, query):
    """The release's answer, and today's."""
    return server.released[query], server.http.get(query).json()


def picked(item, fields):
    return {field: item.get(field) for field in fields}


def test_every_count_and_series_is_kept(upgraded):
    for query in [query for query in upgraded.released if query.startswith("/v1/sentiment")]:
        then, now = answers(upgraded, query)
        assert picked(now, FIGURES) == picked(then, FIGURES), query
        fields = ("start", *FIGURES)
        assert [picked(point, fields) for point in now["series"]] == [picked(point, fields) for point in then["series"]]


def test_every_post_is_kept(upgraded):
    then, now = answers(upgraded, "/v1/posts?limit=1000")
    assert len(now["items"]) == len(then["items"])
    for old, new in zip(then["items"], now["items"], strict=True):
        if old["id"] == "automatic":
            del old["topic"]  # a detected topic's word is no longer a target
        assert picked(new, old) == old


@pytest.mark.parametrize(
    ("query", "fields"),
    [
        ("/v1/topics?faded=true&posts=false", ("id", "name", "terms", "born_at", *FIGURES)),
        ("/v1/alerts", ("id", "topic", "since", "until", "count", "negative_share", "baseline_share", "raised_at")),
        ("/v1/watch", ("name", "spellings", "exclude")),
        ("/v1/feedback", ("id", "text", "topic", "label", "created_at")),
    ],
)
def test_topics_alerts_terms_and_labels_are_kept(upgraded, query, fields):
    then, now = answers(upgraded, query)
    assert then["items"]
    assert [picked(item, fields) for item in now["items"]] == [picked(item, fields) for item in then["items"]]


def test_the_head_has_the_labels(upgraded):
    assert upgraded.get("/v1/model")["labels_learnt"] == upgraded.released["/v1/model"]["labels_learnt"]


def test_the_topics_go_on_taking_posts(upgraded):
    (result,) = upgraded.post_items("/v1/sentiment/batch", ["zephyrine and kometta"])["results"]
    assert "zephyrine" in upgraded.get(f"/v1/topics/{result['topic_id']}")["name"]


def test_deleted_posts_stay_deleted_and_edits_stay_edited(upgraded):
    before = upgraded.count()
    resent = {"deleted": "soon gone", "never-came": "late", "edited": "first draft"}
    upgraded.post_items("/v1/posts", [{"id": post_id, "text": text} for post_id, text in resent.items()])
    assert upgraded.count() == before
    assert upgraded.get("/v1/posts/edited")["text"] == "the second draft is superb"


def test_a_trained_model_gives_the_same_scores(released_model):
    released = json.loads((FIXTURES / "model-scores.json").read_text())
    results = moodwire.load(released_model).score(released["posts"])
    assert [result["score"] for result in results] == pytest.approx(released["scores"], abs=1e-3)


def test_a_record_waiting_on_features_is_stored(broker, tmp_path):
    prefix = f"t{time.time_ns()}."
    produce(broker, f"{prefix}features", [(FIXTURES / "features.bin").read_bytes()])
    flags = ("--kafka", broker.address, "--kafka-prefix", prefix, "--data-dir", tmp_path, *FOR_EVER)
    with ExitStack() as stack:
        stack.enter_context(Service("scorer", *flags))
        gateway = stack.enter_context(Service("gateway", *flags))
        posts = {post["id"]: post for post in eventually(lambda: gateway.get("/v1/posts")["items"])}
    assert posts.keys() == {"f1", "f2"}
    assert picked(posts["f1"], ("label", "author", "meta")) == {
        "label": "positive",
        "author": "ann",
        "meta": {"shop": 7},
    }
    assert picked(posts["f2"], ("topic", "repost_of", "edited_at")) == {
        "topic": "soup",
        "repost_of": "f0",
        "edited_at": "2026-03-04T10:00:00Z",
    }
