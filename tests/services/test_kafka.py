import json
import os
from contextlib import ExitStack, closing, suppress
from types import SimpleNamespace

import pytest
from confluent_kafka import Producer
from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import TopicAlreadyExistsError

from moodwire.posts.post import Deletion, Post
from moodwire.posts.times import HOUR, format_time, now
from moodwire_services.kafka.feature_records import decode, feature_records
from moodwire_services.scorer.delivering import ResultDelivery
from moodwire_services.store.arrivals import Arrival
from moodwire_services.store.offsets import Span
from moodwire_services.stream.batch import Batch
from tests.launchers import Service, eventually
from tests.services.records import consume, produce
from tests.support import EVERYDAY, cases, run, write_lines


@pytest.fixture
def start(broker, prefix, tmp_path):
    with ExitStack() as stack:

        def started(*more):
            arguments = ("--kafka", broker.address, "--kafka-prefix", prefix, "--data-dir", tmp_path, *more)
            return stack.enter_context(Service("serve", *arguments))

        yield started


def scored(broker, prefix):
    return {record.key.decode(): json.loads(record.value) for record in consume(broker, f"{prefix}scored")}


def test_any_record_is_scored_passed_over_or_dead_lettered(broker, prefix, start):
    server, wire = start(), cases("wire-formats")
    bad = [
        b'{"text": ',
        rb'{"text": "\udcff"}',
        b'{"text": 5}',
        b"[1]",
        None,
        b"\xff\xfe",
        b"a" * 25_001,
        os.urandom(999_000),
    ]
    produce(broker, f"{prefix}tweets", [*bad, *(case["record"] for case in wire)], partition=0)
    produce(broker, f"{prefix}tweets", [b"plain text is lovely"], partition=0, timestamp_ms=(sent_at := now() - HOUR))
    server.post_items("/v1/posts", [{"id": "rest", "text": "by REST"}])
    produce(broker, f"{prefix}feedback", [{"text": "blorf", "label": "positive"}, {"text": "no label"}])

    expected = {post["id"]: post for case in wire for post in case["posts"]}
    deleted = [case["deletes"] for case in wire if "deletes" in case]
    eventually(
        lambda: server.count() == len(expected) - len(deleted) + 2 and server.get("/v1/model")["labels_learnt"] == 1
    )
    results = eventually(lambda: (found := scored(broker, prefix)) and len(found) == len(expected) + 2 and found)
    for key, post in expected.items():
        assert results.pop(key).items() >= ({"id": key, "deleted": True} if key in deleted else post).items()
    assert results.pop("rest") == server.get("/v1/posts/rest")
    ((key, plain),) = results.items()
    assert (key.endswith(f"-0-{len(bad) + len(wire)}"), plain["created_at"], plain["label"]) == (
        True,
        format_time(sent_at),
        "positive",
    )
    letters = {
        (h["topic"].decode(), int(h["offset"])): (r.value, h)
        for r in consume(broker, f"{prefix}dead-letter")
        for h in [dict(r.headers)]
    }
    assert b"label must be" in letters.pop((f"{prefix}feedback", 1))[1]["reason"]
    assert [letters[f"{prefix}tweets", offset][0] for offset in range(len(letters))][:-1] == bad[:-1]
    assert letters[f"{prefix}tweets", len(bad) - 1][1]["truncated-from"] == b"999000"


def test_a_kill_mid_stream_loses_and_doubles_nothing(broker, prefix, start, tmp_path):
    path = write_lines(tmp_path / "a.jsonl", [{"id": n, "text": EVERYDAY[n % 300]} for n in range(20_000)])
    run("publish", path, "--kafka", broker.address, "--kafka-prefix", prefix)
    produce(broker, f"{prefix}tweets", [b"no id"] * 500)
    server = start()
    eventually(lambda: server.count() > 1000, pause=0.01)
    server.kill()
    assert len(scored(broker, prefix)) < 20_500
    server.start().wait()
    eventually(lambda: server.count() >= 20_500, 60)
    assert server.stop() == 0
    assert (len(scored(broker, prefix)), server.start().wait().count()) == (20_500, 20_500)


def test_a_failed_delivery_is_not_committed(broker, prefix, start):
    with closing(KafkaAdminClient(bootstrap_servers=broker.address)) as admin:
        admin.create_topics({f"{prefix}scored": {"configs": {"max.message.bytes": "100"}}}, wait_for_metadata=True)
    server = start()
    produce(broker, f"{prefix}tweets", [{"id": "1", "text": "hello"}])
    eventually(lambda: not server.is_ready())
    server.kill()
    start("--scored-topic", f"{prefix}second-scored")
    assert eventually(lambda: scored(broker, f"{prefix}second-"), 40).keys() == {"1"}


def test_own_topic_from_latest_skips_the_past_and_aborted_records(broker, prefix, start):
    produce(broker, f"{prefix}mine", [{"body": "old"}])
    server = start("--input-topic", f"{prefix}mine", "--from", "latest", "--text-field", "body")
    with closing(KafkaProducer(bootstrap_servers=broker.address, transactional_id=prefix)) as producer:
        producer.init_transactions()
        for body, finish in (("aborted", producer.abort_transaction), ("new", producer.commit_transaction)):
            producer.begin_transaction()
            producer.send(f"{prefix}mine", json.dumps({"body": body}).encode()).get(20)
            finish()
    server.post_items("/v1/posts", [{"body": "by REST"}])
    eventually(lambda: server.count() >= 2)
    assert {post["text"] for post in server.get("/v1/posts")["items"]} == {"new", "by REST"}
    assert not any(b"REST" in record.value for record in consume(broker, f"{prefix}mine"))


def test_every_compression_is_read_and_a_topic_made_anew_is_no_replay(broker, prefix, start):
    server, topic = start(), f"{prefix}tweets"

    def send(codecs):
        for codec in codecs:
            producer = Producer({"bootstrap.servers": broker.address, "compression.type": codec})
            producer.produce(topic, b"so good " * 100, partition=0)
            assert not producer.flush(20)

    send(["gzip", "snappy", "lz4", "zstd"])
    eventually(lambda: server.count() == 4)
    with closing(KafkaAdminClient(bootstrap_servers=broker.address)) as admin:
        admin.delete_topics([topic])
        with suppress(TopicAlreadyExistsError):  # the server may be first to make it again
            admin.create_topics({topic: {"num_partitions": 6}}, wait_for_metadata=True)
    send(["none"] * 6)
    eventually(lambda: len(scored(broker, prefix)) >= 10 and server.is_ready())
    assert sorted(key.rpartition("-")[2] for key in scored(broker, prefix)) == sorted("0123012345")


def test_a_result_that_a_deletion_overtakes_is_not_the_last_word(app):
    delivered = []

    class SlowProducer:
        def deliver(self, topic, records):
            delivered.extend(json.loads(record.value) for record in records)
            app.parts.pipeline.ingest([Deletion("1")])  # as another replica would, meanwhile

    no_dead_letters = SimpleNamespace(send=list)
    delivery = ResultDelivery(app.database, app.parts.pipeline, SlowProducer(), "scored", no_dead_letters)
    delivery.score_and_deliver([Batch([Arrival(Post("good", key), now()) for key in "12"])])
    assert [(result["id"], "deleted" in result) for result in delivered] == [("1", False), ("2", False), ("1", True)]


def test_feature_records_fit_the_limit_and_score_as_their_texts(app):
    texts = [*EVERYDAY, "ﷺ" * 25_000, "good bad " * 2_700]
    arrivals = [Arrival(Post(text, str(n)), now(), ("s", n // 3)) for n, text in enumerate(texts)]  # three a record
    whole = Batch(arrivals, [Span("s", 0, len(texts) // 3 + 1)])
    records = list(feature_records(whole, app.parts.feature_stage, 200_000))
    assert max(map(len, records)) <= 200_000

    batches = list(map(decode, records))
    assert app.parts.feature_stage.features_of(batches[0]) is batches[0].features
    stored = [one for batch in batches for _, one in app.parts.pipeline.score_and_store([batch])]
    scores = [json.loads(record)["score"] for one in stored for record in one.records.values()]
    assert scores == pytest.approx([result["score"] for result in app.parts.analyzer.score(texts)], abs=1e-3)


def test_features_of_another_model_are_built_again(app):
    batch = app.parts.feature_stage(Batch([Arrival(Post("good", "1"), now())]))
    batch.features.router_fingerprint = "another"
    assert app.parts.feature_stage.features_of(batch) is not batch.features


def test_scored_follows_corrections_and_deletions_and_a_conflict_is_a_dead_letter(broker, prefix, start):
    server = start("--kafka-option", "client.id=mine")
    posts = [{"id": "1", "text": "lovely"}, {"id": "2", "text": "hi", "author": "ann"}, {"id": "1", "text": "another"}]
    produce(broker, f"{prefix}tweets", posts, partition=0)
    (letter,) = eventually(lambda: list(consume(broker, f"{prefix}dead-letter")))
    assert (json.loads(letter.value), dict(letter.headers)["offset"]) == (posts[2], b"2")
    assert "another text" in server.post_items("/v1/posts", [posts[2]])["errors"][0]["error"]

    (label_id,) = server.post_items("/v1/feedback", [{"post_id": "1", "label": "negative"}])["ids"]
    server.http.delete("/v1/posts?author=ann")
    expected = {"1": server.get("/v1/posts/1"), "2": {"id": "2", "deleted": True}}
    assert expected["1"]["corrected"]
    eventually(lambda: scored(broker, prefix) == expected)
    server.http.delete(f"/v1/feedback/{label_id}")
    eventually(lambda: scored(broker, prefix)["1"]["label"] == "positive")
