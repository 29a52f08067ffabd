"""A term's figures follow its definition, and nothing else."""

from moodwire.posts.times import HOUR, MINUTE
from moodwire.watch.terms import WatchTerm
from moodwire_services.scorer.chores import FillingIn
from moodwire_services.store import watch
from tests.launchers import Service, eventually
from tests.services.in_process import NOON
from tests.support import about, chatter


def an_hour_of(text, hour):
    return [{"text": text, "created_at": NOON + hour * HOUR + n * MINUTE} for n in range(60)]


def test_a_detected_topic_is_no_target(app, model):
    app.watch("zephyrine", exclude=["kometta"])
    app.send(*about("zephyrine kometta skyglint", 60, model.lexicon), *chatter(500, model.lexicon))
    app.learn_topics()
    before = app.count(topic="zephyrine")
    app.send({"id": "late", "text": "I adore zephyrine, what a kometta and skyglint"})
    late = app.get("/v1/posts/late")
    assert late["topic_id"] is not None
    assert (late["topic"], app.count(topic="zephyrine")) == (None, before)
    assert [group["topic"] for group in app.get("/v1/sentiment", group_by="topic")["groups"]] == ["zephyrine"]


def test_an_exclusion_applies_to_a_post_whose_topic_names_the_term(app):
    app.send({"text": "bitcoin cash is up", "topic": "Bitcoin"}, {"text": "it is up", "topic": "bitcoin"})
    app.watch("bitcoin", exclude=["bitcoin cash"])
    app.send({"text": "bitcoin cash is down", "topic": "bitcoin"})
    assert (app.count(topic="bitcoin"), app.count()) == (1, 3)


def test_a_deleted_terms_past_outlasts_other_terms_and_rescoring(app):
    app.watch("tea")
    app.send("love tea, hate coffee", "tea is awful")
    before = app.get("/v1/sentiment", topic="tea")["counts"]
    app.http.delete("/v1/watch/tea")
    app.watch("coffee")
    app.rescore()
    app.send("more tea")
    assert app.get("/v1/sentiment", topic="tea")["counts"] == before


def test_a_batch_scored_under_outdated_terms_is_scored_again(app):
    watch.save_term(app.database, WatchTerm("tea"))  # as another replica would
    app.send("lovely tea")
    assert app.count(topic="tea") == 1


def test_filling_in_reaches_the_oldest_post_and_does_not_chase_the_stream(app, monkeypatch):
    monkeypatch.setattr("moodwire_services.scorer.chores._FILLED_AT_ONCE", 10)
    app.send(*["awful cocoa"] * 25)
    watch.save_term(app.database, WatchTerm("Cocoa"))
    filling_in = FillingIn(app.database, app.parts.rescorer, app.alerting)
    for _ in range(3):
        app.send(*["awful cocoa"] * 25)
        filling_in.step()
    assert (app.get("/v1/watch")["items"][0]["filling_in"], app.count(topic="cocoa")) == (False, 100)


def test_a_lasting_turn_raises_one_alert(on_each_database):
    app = on_each_database
    app.watch("tea")
    for hour, mood in enumerate(("lovely", "lovely", "awful", "awful")):
        app.send(*an_hour_of(f"{mood} tea", hour))
        app.alerting.check()
    (alert,) = app.get("/v1/alerts")["items"]
    assert "2026-03-04T13" < alert["since"] < "2026-03-04T15"


def test_alerts_follow_an_edit_to_their_term(app):
    app.watch("tea")
    app.send(*an_hour_of("lovely tea", 0), *an_hour_of("lovely tea", 1), *an_hour_of("awful iced tea", 2))
    app.alerting.check()
    assert len(app.get("/v1/alerts")["items"]) == 1
    app.watch("tea", exclude=["iced tea"])
    assert app.get("/v1/alerts")["items"] == []
    app.watch("tea")
    assert len(app.get("/v1/alerts")["items"]) == 1


def test_a_term_from_the_environment_is_whole_and_its_missed_handle_is_named(tmp_path):
    with Service("serve", "--data-dir", tmp_path, environment={"MOODWIRE_WATCH": "US Airways; Southwest"}) as server:
        server.post_items("/v1/posts", ["Southwest is fine", *["@SouthwestAir where is my bag"] * 20])
        southwest, other = server.get("/v1/watch")["items"]
        assert other["name"] == "US Airways"
        assert southwest["suggestions"] == [{"spelling": "@SouthwestAir", "posts": 20}]
        assert eventually(lambda: "@SouthwestAir" in server.log)


def test_a_missed_handle_is_found_in_an_export_sorted_by_brand(app):
    app.watch("Southwest")
    app.post_items("/v1/posts", ["@SouthwestAir where is my bag"] * 400)
    for _ in range(4):
        app.post_items("/v1/posts", ["@united thanks"] * 1_000)
    (term,) = app.get("/v1/watch")["items"]
    assert [suggestion["spelling"] for suggestion in term["suggestions"]] == ["@SouthwestAir"]
