import csv
import io
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import islice
from urllib.parse import quote

import pytest
from huggingface_hub import InferenceClient

from moodwire.posts.times import HOUR, MINUTE, now
from tests.launchers import Service, eventually
from tests.support import EVERYDAY, about, cases, chatter


def test_every_interface_agrees_under_concurrency(shared_server, analyzer):
    posts = [{"id": str(n), "text": text} for n, text in enumerate(EVERYDAY[:120])]
    with ThreadPoolExecutor(16) as threads:
        singly = list(threads.map(lambda post: shared_server.http.post("/v1/sentiment", json=post).json(), posts))
    for results in (singly, shared_server.post_items("/v1/sentiment/batch", posts)["results"]):
        assert [r["id"] for r in results] == [post["id"] for post in posts]
        assert [r["score"] for r in results] == pytest.approx([r["score"] for r in analyzer.score(posts)], abs=1e-3)
    assert shared_server.count() == 0


@pytest.mark.parametrize(
    ("path", "body", "status", "cause"),
    [
        ("/v1/sentiment", b"{nope", 422, "not valid JSON"),
        ("/v1/sentiment", b"\xff\xfe\xfd", 422, "not valid JSON"),
        ("/v1/sentiment", b"[" * 100_000, 422, "not valid JSON"),
        ("/v1/sentiment", b'{"text": 5}', 422, "must be a string"),
        ("/v1/sentiment", rb'{"text": "\udcff"}', 422, "surrogate"),
        ("/v1/sentiment", json.dumps({"text": "a" * 25_001}).encode(), 422, "25,000"),
        ("/v1/posts", b'{"text": "a"}', 422, "items"),
        ("/v1/posts", json.dumps({"items": ["a"] * 1001}).encode(), 413, "1,000"),
        ("/v1/posts", b" " * (8 * 2**20 + 1), 413, "8 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_requests_name_their_cause(shared_server, path, body, status, cause):
    answer = shared_server.http.post(path, content=body)
    assert (answer.status_code, cause in answer.json()["error"]) == (status, True)


def test_bad_item_gets_its_own_error(shared_server):
    answer = shared_server.http.post(
        "/v1/sentiment/batch", content=rb'{"items": ["good", {"text": "\udcff"}, 3, "bad"]}'
    )
    assert [r["label"] or "error" in r for r in answer.json()["results"]] == ["positive", True, True, "negative"]


def test_hugging_face_client(shared_server):
    client = InferenceClient(f"{shared_server.url}/v1/text-classification", token="unused")
    best, *rest = client.text_classification("I love it")
    assert (best.label, {one.label for one in rest}) == ("positive", {"neutral", "negative"})
    assert best.score > rest[0].score >= rest[1].score
    assert [one.label for one in client.text_classification("I hate it", top_k=1)] == ["negative"]


def test_posts_in_and_queries_out(server):
    old = {"id": "a/1", "text": "=awful soup", "topic": "Soup", "created_at": "2020-01-01T00:00:30Z", "shop": 7}
    answer = server.post_items("/v1/posts", [old, {"text": "lovely"}, {"text": 1}, "RT @a: lovely", {"text": ""}, old])
    assert (answer["ids"][0], answer["ids"][2], answer["errors"][0]["index"]) == ("a/1", None, 2)
    everything, recent = server.get("/v1/sentiment", group_by="topic"), server.get("/v1/sentiment", window="15m")
    assert (everything["count"], everything["since"], everything["groups"][0]["topic"]) == (
        4,
        "2020-01-01T00:00:00Z",
        "Soup",
    )
    assert (recent["count"], recent["counts"]["positive"], recent["skipped"], len(recent["series"])) == (3, 2, 1, 16)
    assert sum(point["count"] for point in everything["series"]) == 4
    filters = (
        {"topic": "soup"},
        {"label": "positive"},
        {"reposts": "exclude"},
        {"q": "SOUP OR nothing"},
        {"until": "2021-01-01"},
    )
    assert (
        [server.count(**one) for one in filters]
        == [len(server.get("/v1/posts", **one)["items"]) for one in filters]
        == [1, 2, 3, 1, 1]
    )
    stored = server.get("/v1/posts/a/1")
    assert (stored["text"], stored["created_at"], stored["meta"]) == (old["text"], old["created_at"], {"shop": 7})

    first = server.get("/v1/posts", limit=3)
    last = server.get("/v1/posts", limit=3, cursor=first["next"])
    assert (len(first["items"]), last["items"], last["next"]) == (3, [stored], None)
    assert list(csv.DictReader(io.StringIO(server.http.get("/v1/posts.csv").text)))[-1]["text"] == "'=awful soup"
    assert server.http.delete("/v1/posts/a%2F1").status_code == 204
    server.post_items("/v1/posts", [old])
    assert (server.count(), server.http.get("/v1/posts/a/1").status_code) == (3, 404)
    metrics = server.http.get("/metrics").text
    assert 'moodwire_posts_in_total{source="rest"} 6.0' in metrics
    assert 'route="GET /v1/posts/{post_id:path}"' in metrics


def test_wire_formats(server):
    for case in cases("wire-formats"):
        assert server.post_items("/v1/posts", [case["record"]])["errors"] == []
        for post in case["posts"]:
            assert server.get(f"/v1/posts/{quote(post['id'], safe='')}").items() >= post.items()
        if "deletes" in case:
            assert server.http.get(f"/v1/posts/{case['deletes']}").status_code == 404


def test_acknowledged_posts_and_labels_survive_a_kill(server):
    posts = [{"id": n, "text": EVERYDAY[n % 300]} for n in range(2000)]
    server.post_items("/v1/posts", posts[:1000])
    server.post_items("/v1/feedback", [{"post_id": "7", "label": "neutral"}])
    server.kill()
    server.start().wait()
    assert (server.count(), server.get("/v1/model")["labels_learnt"]) == (1000, 1)
    for at in (0, 1000):
        server.post_items("/v1/posts", posts[at : at + 1000])
    assert server.count() == 2000
    assert server.stop() == 0


def test_feedback(server):
    def verdict():
        return server.http.post("/v1/sentiment", json={"text": "this lamp is so blorfy"}).json()

    frozen = verdict()
    labels = [
        {"text": f"that {thing} is so blorfy", "label": "negative"}
        for thing in "hat car pen mug cake sofa bike song".split()
    ]
    answer = server.post_items(
        "/v1/feedback", [*labels, labels[0], {"text": "x", "label": "meh"}, {"post_id": "0", "label": "neg"}]
    )
    assert [error["index"] for error in answer["errors"]] == [9, 10]
    eventually(lambda: verdict()["model"].endswith("+8"))
    assert verdict()["label"] == "negative"
    assert server.http.delete(f"/v1/feedback/{answer['ids'][0]}").status_code == 204
    eventually(lambda: verdict()["model"].endswith("+7"))
    exported = [json.loads(line) for line in server.http.get("/v1/feedback.jsonl").text.splitlines()]
    assert exported == server.get("/v1/feedback")["items"]
    assert [label["text"] for label in exported] == [label["text"] for label in labels[1:]]
    server.http.post("/v1/model/reset")
    eventually(lambda: verdict() == frozen)


def test_topics_from_a_replayed_archive(server, model):
    subject = about("zephyrine kometta skyglint", 60, model.lexicon)
    posts = [{"text": text, "created_at": "2019-05-01"} for text in subject + chatter(600, model.lexicon)]
    server.post_items("/v1/posts", posts)
    (topic,) = eventually(lambda: server.get("/v1/topics")["items"])
    assert (topic["count"], "kometta" in topic["name"]) == (60, True)
    typical = topic["typical_posts"][0]
    server.http.delete(f"/v1/posts/{typical['id']}")
    server.stop()
    again = server.start().wait().get(f"/v1/topics/{topic['id']}")
    assert (again["count"], again["name"], server.count(topic_id=topic["id"])) == (59, topic["name"], 59)
    assert typical["id"] not in [post["id"] for post in again["typical_posts"]]
    result = server.http.post("/v1/sentiment", json={"text": "I adore zephyrine, what a kometta"}).json()
    assert (result["topic_id"], result["topic"]) == (topic["id"], None)


def test_watch_terms_complaints_and_webhook(tmp_path, model):
    received = []

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    hook = HTTPServer(("127.0.0.1", 0), Hook)
    threading.Thread(target=hook.serve_forever, daemon=True).start()
    with Service(
        "serve", "--data-dir", tmp_path, "--watch", "Rival", "--webhook", f"http://127.0.0.1:{hook.server_port}"
    ) as server:
        calm = [{"text": f"I love @AcmeAirways, trip {n}", "created_at": now() - HOUR - n * MINUTE} for n in range(80)]
        angry = [
            f"awful, @AcmeAirways lost luggage, I hate it {filler.split()[1]}" for filler in chatter(40, model.lexicon)
        ]
        server.post_items(
            "/v1/posts",
            [
                *calm,
                *({"text": text, "email": "a@example.com"} for text in angry),
                "Rival is awful, so rude",
                "Acme is fine",
            ],
        )
        saved = server.http.put("/v1/watch/Acme").json()
        assert (saved["matches"], saved["suggestions"]) == (1, [{"spelling": "@AcmeAirways", "posts": 120}])
        assert server.http.put("/v1/watch/Acme", json={"spellings": ["@AcmeAirways"]}).json()["matches"] == 121
        assert server.count(topic="acme", label="negative") == 40
        complaints = server.get("/v1/terms", topic="Acme", label="negative", against="rivals")["items"]
        assert "lost luggage" in [item["term"] for item in complaints[:3]]
        (alert,) = eventually(lambda: server.get("/v1/alerts")["items"])
        assert (alert["topic"], "luggage" in alert["posts"][0]["text"]) == ("Acme", True)
        assert [sent["id"] for sent in eventually(lambda: received)] == [alert["id"]]
        assert "example.com" not in json.dumps(received)
        assert server.http.put("/v1/watch/x", json={"spellings": ["!!"]}).status_code == 422
        assert server.http.delete("/v1/watch/acme").status_code == 204
        assert [term["name"] for term in server.get("/v1/watch")["items"]] == ["Rival"]
    hook.shutdown()


def test_a_restart_keeps_spellings_added_to_a_watch_flag(tmp_path):
    with Service("serve", "--data-dir", tmp_path, "--watch", "Acme") as server:
        server.http.put("/v1/watch/Acme", json={"spellings": ["#acmeco"]})
        server.stop()
        assert server.start().wait().get("/v1/watch")["items"][0]["spellings"] == ["#acmeco"]


def test_a_slow_stream_client_holds_up_nobody(server):
    with socket.socket() as slow, server.http.stream("GET", "/v1/stream", params={"q": "last"}) as stream:
        slow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
        slow.connect(("127.0.0.1", server.port))
        slow.sendall(b"GET /v1/stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
        for _ in range(3):
            server.post_items("/v1/posts", [{"text": "hello", "padding": "x" * 5000}] * 1000)
        server.post_items("/v1/posts", ["the last\n\ndata: one"])
        (line,) = islice((line for line in stream.iter_lines() if line.startswith("data:")), 1)
        assert json.loads(line[5:])["text"] == "the last\n\ndata: one"
