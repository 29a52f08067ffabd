import json
import threading
from contextlib import contextmanager, suppress
from itertools import islice
from urllib.parse import parse_qs, urlsplit

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from moodwire.errors import MoodwireError
from moodwire.posts.post import AuthorDeletion
from moodwire_services.sources import bluesky

V2 = "/xrpc/network.bsky.jetstream.subscribeEvents"


def post(seq, text, **more):
    record = {"text": text, **more}
    payload = {"$type": "#commit", "seq": seq, "did": "did:plc:a", "time": "2026-03-04T10:15:00Z", "rkey": str(seq)}
    return {
        "$type": "message",
        "payload": payload | {"operation": "create", "collection": "app.bsky.feed.post", "record": record},
    }


@contextmanager
def jetstream(*connections, refuse=lambda query: None):
    """Sends each connection its frames, and then hangs up. Gives the address and the queries that were asked."""
    waiting, queries = list(connections), []

    def check(connection, request):
        queries.append(parse_qs(urlsplit(request.path).query))
        return connection.respond(400, reason) if (reason := refuse(queries[-1])) else None

    def send(socket):
        with suppress(ConnectionClosed):
            for frame in waiting.pop(0):
                socket.send(json.dumps(frame))

    with serve(send, "127.0.0.1", 0, process_request=check) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}", queries


def follow(url, count, keywords=(), cursor=None):
    return [event for event, _ in islice(bluesky.Jetstream(url, keywords, ["en"], cursor), count)]


def test_v2_is_asked_in_its_own_parameters():
    with jetstream([post(7, "a")], [post(8, "b")]) as (url, queries):
        follow(url + V2, 2)
    assert "wantedCollections" not in queries[0]
    assert (queries[1]["collections"], queries[1]["kinds"]) == (["app.bsky.feed.post"], ["commit", "account"])
    assert queries[1]["cursor"] == ["7"]


def test_an_error_frame_is_no_post():
    errors = [{"$type": "error", "error": "ConsumerTooSlow", "message": "too slow"}, {"message": "bad"}, "plain"]
    with jetstream([*errors, post(1, "a")]) as (url, _):
        assert follow(url + V2, 1)[0].text == "a"


def test_an_account_deletion_passes_the_keywords():
    gone = {"did": "did:plc:a", "time_us": 1, "kind": "account", "account": {"active": False, "status": "deleted"}}
    with jetstream([post(1, "tea"), gone]) as (url, _):
        assert follow(url, 1, ["coffee"]) == [AuthorDeletion("did:plc:a")]


def test_an_event_over_a_mebibyte_is_read():
    with jetstream([post(1, "a", padding="x" * 2_000_000), post(2, "b")]) as (url, _):
        assert [event.text for event in follow(url, 2)] == ["a", "b"]


def test_an_event_past_the_limit_is_not_asked_for_again(monkeypatch):
    monkeypatch.setattr(bluesky, "_LARGEST_EVENT", 1_000)
    with jetstream([post(1, "a"), post(2, "x" * 2_000)], [post(3, "b")]) as (url, queries):
        follow(url, 2)
    assert "cursor" not in queries[1]


def test_a_cursor_that_is_too_old_resumes_from_the_oldest_event():
    def refuse(query):
        return '{"error": "CursorTooOld"}' if query["cursor"] == ["5"] else None

    with jetstream([post(900, "a")], refuse=refuse) as (url, queries):
        follow(url + V2, 1, cursor=5)
    assert queries[1]["cursor"] == [str(10**15)]


def test_a_refused_subscription_stops_with_the_reason():
    with (
        jetstream(refuse=lambda query: "InvalidRequest") as (url, _),
        pytest.raises(MoodwireError, match="InvalidRequest"),
    ):
        follow(url, 1)
