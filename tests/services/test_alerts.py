import httpx
import pytest

from moodwire.alerts.kinds import AlertKind
from moodwire.posts.times import HOUR, MINUTE, SECOND
from moodwire_services.scorer.alerting import Alerting
from moodwire_services.scorer.webhook import Webhook
from tests.services.in_process import NOON

SURGE_AT = NOON + 2 * HOUR
CAMPAIGN = "This tea is awful and disgusting, so never buy any of it from these {} crooks"


def spread(text, since, count, step, **fields):
    return [{"text": text.format(n), "created_at": since + n * step, **fields} for n in range(count)]


@pytest.fixture
def calm(app):
    """Two hours in which a term has half of a slow stream."""
    app.watch("tea")
    app.send(*spread("lovely tea", NOON, 120, MINUTE), *spread("the bus", NOON, 130, MINUTE))
    return app


def alerts_raised(app):
    app.alerting.check()
    app.alerting.check()
    return app.get("/v1/alerts")["items"]


def kinds_raised(app):
    return sorted(alert["kind"] for alert in alerts_raised(app))


def test_a_surge_is_listed_with_its_mood(calm):
    calm.send(*spread("lovely tea", SURGE_AT, 100, SECOND))
    (alert,) = alerts_raised(calm)
    assert (alert["count"], alert["expected_count"], alert["posts"][0]["text"]) == (64, 5, "lovely tea")
    assert (alert["kind"], alert["negative_share"], alert["baseline_share"]) == ("volume", 0, 0)


def test_alerts_are_selected_by_kind(calm):
    calm.send(*spread("awful tea", SURGE_AT, 100, SECOND))
    assert kinds_raised(calm) == ["mood", "volume"]
    (alert,) = calm.get("/v1/alerts", kind="volume,topic", topic="tea")["items"]
    assert (alert["negative_share"], alert["baseline_share"]) == (pytest.approx(0.96, abs=0.01), 0)
    assert calm.http.get("/v1/alerts?kind=loud").status_code == 422


@pytest.mark.parametrize(
    ("text", "fields", "kinds"),
    [
        ("awful tea", {}, ["mood", "volume"]),
        (CAMPAIGN, {}, []),
        ("awful tea", {"author": "bot"}, []),
        ("RT @ann: awful tea", {}, []),
    ],
)
def test_only_many_people_raise_an_alert(calm, text, fields, kinds):
    calm.http.put("/v1/muted-authors/bot")
    calm.send(*spread(text, SURGE_AT, 100, SECOND, **fields))
    assert kinds_raised(calm) == kinds


def test_an_archive_that_loads_newest_first_is_no_surge(app):
    app.watch("tea")
    app.send(*spread("the bus", NOON, 120, MINUTE))
    for start in (90, 60, 30, 0):
        app.send(*spread("lovely tea", NOON + start * MINUTE, 300, 6 * SECOND))
        app.alerting.check()
    assert kinds_raised(app) == []


def test_a_surge_is_found_against_counts_that_have_been_merged(calm):
    calm.pass_days(8)
    calm.send(*spread("lovely tea", SURGE_AT, 100, SECOND))
    assert kinds_raised(calm) == ["volume"]


def test_the_webhook_gets_only_its_kinds(calm, monkeypatch):
    sent = []
    monkeypatch.setattr(httpx, "post", lambda _, json, **__: sent.append(json) or httpx.Response(200))
    calm.alerting = Alerting(calm.database, [AlertKind.VOLUME])
    calm.send(*spread("awful tea", SURGE_AT, 100, SECOND))
    assert kinds_raised(calm) == ["mood", "volume"]
    for _ in range(2):
        Webhook(calm.database, "http://127.0.0.1").deliver()
    assert [(body["kind"], body["text"]) for body in sent] == [("volume", "tea: 64 posts, where about 5 were expected")]
