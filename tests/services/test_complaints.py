import pytest

from moodwire.posts.times import HOUR
from moodwire_services.store import phrase_search
from tests.services.in_process import NOON
from tests.support import chatter


@pytest.fixture
def say(app, model):
    """Sends posts about a watched airline, each with words of its own."""
    app.watch("Acme")
    fillers = iter(chatter(1_000, model.lexicon))

    def send(text, count, at=NOON):
        own_words = (" ".join(next(fillers).split()[-2:]) for _ in range(count))
        app.send(*({"text": f"{text}. So {words}", "created_at": at} for words in own_words))

    return send


def complaints(app, **filters):
    return {item["term"]: item for item in app.get("/v1/terms", topic="Acme", label="negative", **filters)["items"]}


def test_the_subject_leads_and_not_opinion_swearing_or_what_every_post_says(app, say):
    say("Worst flight, Acme is shit tbh", 60)
    say("Worst flight, I hate Acme for the luggage", 20)
    say("I love my Acme flight", 80)
    say("I love my garden", 300)
    found = list(complaints(app))
    assert found[0] == "luggage"
    assert {"flight", "shit", "tbh"}.isdisjoint(found)


@pytest.mark.parametrize("most_read", [5, 20_000])
@pytest.mark.parametrize("filters", [{}, {"q": "hate OR awful -late"}, {"copies": "exclude"}])
def test_a_count_is_that_of_the_search(app, say, monkeypatch, most_read, filters):
    monkeypatch.setattr(phrase_search, "_MOST_POSTS_READ", most_read)
    say("I hate Acme and its bags", 12)
    say("Acme is awful, my bag is late #seatfail", 5)
    app.send(*(f"I hate Acme, and so will you once they lose all {n} of your bags" for n in range(4)))
    found = complaints(app, **filters)
    assert (found["bags"]["count"], found["bags"]["copies"]) == ((13, 0) if "copies" in filters else (16, 3))
    for term, item in found.items():
        search = " OR ".join(f'{run} "{term}"' for run in filters.get("q", "").split(" OR "))
        assert app.count(topic="Acme", label="negative", **filters | {"q": search}) == item["count"] > 1


def test_a_campaign_is_no_complaint(app, say):
    say("I hate Acme for the luggage", 10)
    app.send(*(f"Acme is an awful swindle, so claim your {n} vouchers from us today @user{n}" for n in range(200)))
    found = list(complaints(app))
    assert (found[0], "swindle" in found) == ("luggage", False)


def test_against_previous_gives_what_has_changed(app, say):
    for at in (NOON - HOUR, NOON):
        say("I hate Acme for the luggage", 40, at)
    say("I hate Acme for the wifi", 15)
    found = complaints(app, against="previous", since=NOON, until=NOON + HOUR)
    assert [(term, item["rest_share"]) for term, item in found.items()] == [("wifi", 0)]
    assert "needs window or since" in app.http.get("/v1/terms?against=previous").json()["error"]
