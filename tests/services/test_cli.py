import csv
import json
import shutil
import subprocess
import threading
from urllib.parse import parse_qs, urlsplit

from websockets.sync.server import serve

from moodwire.models.catalogue import SHIPPED_FOLDER
from tests.launchers import MOODWIRE, Service, eventually, free_port
from tests.support import EVERYDAY, about, cases, chatter, json_lines, run, write_lines


def test_score_keeps_order_and_reports_bad_rows(tmp_path):
    path = write_lines(
        tmp_path / "a.jsonl", [{"id": n, "text": 5 if n == 1500 else EVERYDAY[n % 300]} for n in range(3500)]
    )
    done = run("score", path)
    results = json_lines(done.stdout)
    assert [result["id"] for result in results] == [str(n) for n in range(3500)]
    assert (results[1500]["line"], "line 1501: text must be a string" in done.stderr) == (1501, True)
    assert "No such file" in run("score", tmp_path / "missing.csv", check=False).stderr


def test_score_answers_a_live_pipe_at_once():
    with subprocess.Popen(
        [MOODWIRE, "score", "-", "--watch", "tea"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as child:
        for line, label in (("I love tea", "positive"), ("I hate tea", "negative")):
            print(json.dumps({"text": line}), file=child.stdin, flush=True)
            assert json.loads(child.stdout.readline())["targets"][0]["label"] == label


def test_wire_formats_through_a_file(tmp_path):
    wire = cases("wire-formats")[2:]  # the first two are plain, so they come back in their own spelling
    run(
        "score",
        write_lines(tmp_path / "a.jsonl", [case["record"] for case in wire]),
        "--output",
        tmp_path / "out.jsonl",
    )
    rows = json_lines((tmp_path / "out.jsonl").read_text())
    assert [{key: row[key] for key in ("id", "text", "created_at")} for row in rows if row["text"]] == [
        p for c in wire for p in c["posts"]
    ]
    assert [row["id"] for row in rows if not row["text"]] == [case["deletes"] for case in wire if "deletes" in case]


def test_detect_topics_into_a_spreadsheet(tmp_path, model):
    texts = about("zephyrine kometta skyglint", 40, model.lexicon) + chatter(400, model.lexicon)
    (tmp_path / "a.csv").write_text("Shop;Tweet\n" + "".join(f"{n};{text}\n" for n, text in enumerate(texts)))
    done = run(
        "score", tmp_path / "a.csv", "--detect-topics", environment={"MOODWIRE_OUTPUT": str(tmp_path / "out.csv")}
    )
    rows = list(csv.DictReader((tmp_path / "out.csv").open(encoding="utf-8-sig")))
    assert [(row["Shop"], row["Tweet"]) for row in rows] == [(str(n), text) for n, text in enumerate(texts)]
    assert {row["topic_id"] for row in rows[:40]} == {"1"}
    assert rows[0]["topic_name"] in done.stderr


def test_evaluate(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\nI love it,pos\nI hate it,neg\nwonderful,neg\n")
    assert [
        line.split()[-1] for line in run("evaluate", tmp_path / "a.csv").stdout.splitlines() if "average recall" in line
    ] == ["0.7500"]


def test_publish_by_rest(server, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"text": "a" * 20_000, "created_at": "2015-01-01"}] * 500 + [{"text": 1}])
    assert (
        "500 published (500 new, 0 known), 1 refused" in run("publish", path, "--url", server.url, "--as-live").stderr
    )
    assert server.count(window="5m") == 500
    assert "cannot reach" in run("publish", path, "--url", f"http://127.0.0.1:{free_port()}", check=False).stderr


def test_follow_bluesky_filters_and_resumes_from_its_cursor(server):
    def event(number, text, language="en", operation="create", key=None):
        commit = {
            "operation": operation,
            "collection": "app.bsky.feed.post",
            "rkey": key or str(number),
            "record": {"text": text, "langs": [language]},
        }
        return {"did": "did:plc:a", "time_us": 1_772_619_300_000_000 + number, "kind": "commit", "commit": commit}

    feed = [
        event(0, "Coffee is good"),
        event(1, "tea"),
        event(2, "lekkere coffee", "nl"),
        event(3, "coffee again"),
        event(4, "", operation="delete", key="0"),
    ]
    cursors = []

    def jetstream(socket):
        cursors.append(parse_qs(urlsplit(socket.request.path).query).get("cursor"))
        for message in ["not json", *map(json.dumps, feed[:3] if len(cursors) == 1 else feed[2:])]:
            socket.send(message)

    with serve(jetstream, "127.0.0.1", port := free_port()) as source:
        threading.Thread(target=source.serve_forever, daemon=True).start()
        done = run(
            "follow",
            "bluesky",
            "--keyword",
            "coffee",
            "--jetstream",
            f"ws://127.0.0.1:{port}",
            "--url",
            server.url,
            "--limit",
            3,
        )
    assert cursors[:2] == [None, [str(feed[2]["time_us"])]]
    assert [post["text"] for post in server.get("/v1/posts")["items"]] == ["coffee again"]
    assert f"--cursor {feed[4]['time_us']}" in done.stderr


def test_a_new_model_relearns_the_log_and_rescore_updates_posts(server, tmp_path):
    server.post_items("/v1/posts", [{"id": 1, "text": "I love tea", "topic": "tea", "shop": 7}])
    server.post_items("/v1/feedback", [{"text": "fine tea", "label": "positive"}])
    before = server.get("/v1/posts/1")
    server.stop()
    newer = shutil.copytree(SHIPPED_FOLDER / "en", tmp_path / "newer")
    (newer / "model.json").write_text(json.dumps(json.loads((newer / "model.json").read_text()) | {"name": "newer"}))
    (newer / "tokenizer.json").write_bytes((newer / "tokenizer.json").read_bytes() + b" ")
    run("rescore", "--data-dir", tmp_path, "--model", newer)
    with Service("serve", "--data-dir", tmp_path, "--model", newer) as upgraded:
        after = upgraded.get("/v1/posts/1")
        assert (after["model"], upgraded.count(topic="tea")) == ("newer+1", 1)
        assert all(after[field] == before[field] for field in ("text", "topic", "meta", "created_at", "label"))


def test_rescore_makes_no_store_where_there_is_none(tmp_path):
    done = run("rescore", "--data-dir", tmp_path / "typo", check=False)
    assert (done.returncode, "there is no store" in done.stderr) == (1, True)
    assert not (tmp_path / "typo").exists()


def test_the_demo_tells_its_story_and_leaves_nothing(tmp_path):
    with Service("serve", "--demo", cwd=tmp_path, environment={"TMPDIR": str(tmp_path)}) as demo:
        assert f"curl {demo.url}/v1/sentiment" in demo.log
        eventually(lambda: demo.get("/v1/alerts", kind="mood")["items"])
        eventually(lambda: any("Zephyrine" in topic["name"] for topic in demo.get("/v1/topics")["items"]), 60, 0.5)
        assert demo.get("/v1/posts", limit=1)["items"][0]["meta"] == {"source": "model-written"}
    assert list(tmp_path.iterdir()) == []
