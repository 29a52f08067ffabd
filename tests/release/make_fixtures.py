"""Writes what a user of release 0.1.0 would have stored, from invented posts, with that release's own answers.

It runs only against that release: `python make_fixtures.py FOLDER` in a checkout of commit 692c1c9.
"""

import gzip
import json
import lzma
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
import time
from contextlib import closing
from pathlib import Path
from random import Random

from deploy.local import MOODWIRE, Postgres, Service, eventually, postgres_programs
from moodwire.sentiment.model import Model
from moodwire_services.replica import Replica
from moodwire_services.stages import Batch

import moodwire
from moodwire.posts.post import Deletion, Post
from moodwire_services.kafka.feature_records import feature_records
from moodwire_services.store.database import Database
from moodwire_services.store.offsets import Span
from moodwire_services.store.posts import Arrival
from tests.support import EVERYDAY, about, chatter

MINUTE = 60_000
ARCHIVE_START = 1_583_056_800_000  # 2020-03-01T10:00Z
START = 1_772_618_400_000  # 2026-03-04T10:00Z
QUERIES = [
    "/v1/sentiment?interval=1d",
    "/v1/sentiment?interval=1d&topic=Acme",
    "/v1/sentiment?interval=1d&topic=Bolt",
    "/v1/sentiment?interval=1d&topic=soup",
    "/v1/sentiment?interval=1d&reposts=only",
    "/v1/sentiment?interval=1d&topic_id=1",
    "/v1/sentiment?since=2026-03-04T10:00Z&until=2026-03-04T13:00Z&interval=5m",
    "/v1/posts?limit=1000",
    "/v1/topics?faded=true&posts=false",
    "/v1/alerts",
    "/v1/watch",
    "/v1/feedback",
    "/v1/model",
]


def fill_with_expired_posts(flags):
    old = [{"id": f"old-{n}", "text": "Acme is lovely", "created_at": ARCHIVE_START + n * MINUTE} for n in range(90)]
    with Service("serve", *flags, "--keep-posts", "1s", "--watch", "Acme=@AcmeAir,-acme anvil") as server:
        server.post_items("/v1/posts", old)
        eventually(lambda: not server.get("/v1/posts")["items"])
        server.stop()
        server.start().wait()  # minutes merge into hours at a start
        time.sleep(2)


def fill(server, lexicon):
    server.http.put("/v1/watch/Bolt")
    calm = [f"I love @AcmeAir, trip {n}" for n in range(100)]
    angry = [f"awful, @AcmeAir lost luggage, I hate it {text.split()[1]}" for text in chatter(40, lexicon)]
    texts = calm + about("zephyrine kometta skyglint", 40, lexicon) + chatter(400, lexicon, 1) + angry
    posts = [{"id": f"p{n}", "text": text, "created_at": START + n * MINUTE // 4} for n, text in enumerate(texts)]
    server.post_items("/v1/posts", posts)
    eventually(lambda: len(server.get("/v1/topics")["items"]) > 1)
    others = [
        {"id": "edited", "text": "first draft"},
        {"id": "edited", "text": "the second draft is superb", "edited_at": START + MINUTE},
        {"id": "deleted", "text": "soon gone"},
        {"id": "deleted", "deleted": True},
        {"id": "never-came", "deleted": True},
        {"id": "asked", "text": "the café's soup was vile", "topic": "Soup", "author": "Ann", "shop": 7},
        {"id": "repost", "text": "the café's soup was vile", "repost_of": "asked", "author": "bob", "lang": "en"},
        {"id": "two", "text": "I love Acme but Bolt is terrible"},
        {"id": "foreign", "text": "今日はとても楽しかったです"},
        {"id": "automatic", "text": "I adore zephyrine, what a kometta"},
    ]
    server.post_items("/v1/posts", [{**post, "created_at": START} for post in others])
    server.http.delete("/v1/watch/Bolt")
    things = "hat car pen mug cake sofa bike song".split()
    labels = [{"text": f"that {thing} is so blorfy", "label": "negative"} for thing in things]
    labels += [{"post_id": "asked", "label": "negative"}, {"id": "mistake", "text": "retract me", "label": "neutral"}]
    server.post_items("/v1/feedback", labels)
    server.http.delete("/v1/feedback/mistake")
    eventually(lambda: server.get("/v1/alerts")["items"] and server.get("/v1/model")["caught_up"])
    eventually(lambda: not any(term["filling_in"] for term in server.get("/v1/watch")["items"]))
    time.sleep(3)


def write_store(flags, answers_path, lexicon):
    fill_with_expired_posts(flags)
    with Service("serve", *flags) as server:
        fill(server, lexicon)
        answers = {query: server.http.get(query).json() for query in QUERIES}
    answers_path.write_bytes(lzma.compress(json.dumps(answers).encode()))


def write_model(folder, scratch):
    rng = Random(0)
    opinions = {"positive": "lovely superb great zibby".split(), "negative": "awful vile broken frobby".split()}
    things = "soup phone café hotel train ticket".split()
    rows = [
        {"text": f"the {rng.choice(things)} was {word}, #{rng.choice(things)} {n}", "label": label}
        for label, words in opinions.items()
        for word in words
        for n in range(40)
    ]
    (scratch / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    model = scratch / "my-model"
    subprocess.run([MOODWIRE, "train", scratch / "rows.jsonl", "--from-scratch", "--output", model], check=True)
    with tarfile.open(folder / "model.tar.xz", "w:xz") as archive:
        archive.add(model, model.name)
    posts = [{"text": row["text"], "lang": "en"} for row in rows[::16]]
    posts += [{"text": "the Café was zibby, the train sooo frobby", "topic": thing, "lang": "en"} for thing in things]
    posts += [{"text": text, "lang": "en"} for text in EVERYDAY[:20]]
    scores = [result["score"] for result in moodwire.load(model).score(posts)]
    (folder / "model-scores.json").write_text(json.dumps({"posts": posts, "scores": scores}) + "\n")


def write_feature_record(folder, scratch, model):
    events = [
        Post("I love Acme", "f1", None, START, "en", "ann", None, 0, {"shop": 7}),
        Post("the soup was vile", "f2", "soup", None, None, None, "f0", START),
        Post("soon gone", "f3"),
        Deletion("f3"),
    ]
    arrivals = [Arrival(event, START, ("tweets.0-0", offset)) for offset, event in enumerate(events)]
    replica = Replica(Database.open(None, scratch / "empty"), model)
    (record,) = feature_records(replica, Batch(arrivals, [Span("tweets.0-0", 0, len(events))]), 10**6)
    (folder / "features.bin").write_bytes(record)


def main(folder):
    model = Model.load()
    with tempfile.TemporaryDirectory() as name, Postgres() as postgres:
        scratch = Path(name)
        write_store(("--data-dir", scratch), folder / "sqlite-answers.json.xz", model.lexicon)
        with closing(sqlite3.connect(scratch / "moodwire.db")) as connection:
            connection.execute("VACUUM")
        (folder / "moodwire.db.xz").write_bytes(lzma.compress((scratch / "moodwire.db").read_bytes()))

        url = postgres.new_database()
        write_store(("--database", url), folder / "postgresql-answers.json.xz", model.lexicon)
        dump = subprocess.check_output([postgres_programs() / "pg_dump", "--no-owner", url])
        (folder / "postgresql.sql.gz").write_bytes(gzip.compress(dump))

        write_model(folder, scratch)
        write_feature_record(folder, scratch, model)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
