"""Three services under every fault at once. `make chaos` runs it long, on real tweets."""

import gzip
import json
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from random import Random

import pytest
from kafka import KafkaProducer

from deploy.broker.broker import missing_programs
from moodwire.posts.labels import CLASSES
from moodwire.text.repair import repair
from moodwire_services.demo.story import Story
from tests.launchers import Broker, Postgres, eventually, postgres_programs
from tests.services.compose import starter
from tests.services.records import consume
from tests.support import require

POSTS, LABELS = int(os.environ.get("CHAOS_POSTS", 20_000)), int(os.environ.get("CHAOS_LABELS", 200))
STREAM_SECONDS = 55 + POSTS / 8_000


def texts():
    pool = sorted(Path(os.environ.get("CHAOS_DATA", "none"), "pool").glob("*.jsonl.gz"))
    real, story = [json.loads(line)["text"] for path in pool for line in gzip.open(path)], Story()  # noqa: SIM115
    print(f"{POSTS:,} {'real tweets' if real else 'invented posts'}")
    return Random(0).sample(real, POSTS) if real else [story.text(0) for _ in range(POSTS)]


def script():
    """The records to send, and what must come of them."""
    rng, records, final, bad, nameless = Random(1), [], {}, set(), 0
    for n, text in enumerate(texts()):
        if n % 10_000 in range(5_000, 5_030):
            text = (f"{text} " * 25_000)[:25_000]
        if n % 20 == 0:
            records.append(("tweets", None, {"text": text}))
            nameless += 1
        else:
            records.append(("tweets", str(n), {"id": n, "text": text}))
            final[str(n)] = repair(text)
        if n % 100 == 7:
            bad.add(value := rng.choice([b'{"text": %d', b'{"text": %d}', b"\xff%d"]) % n)
            records.append(("tweets", None, value))
        earlier = str(rng.randrange(n + 1))
        if n % 100 == 33 and final.get(earlier):
            final[earlier] = f"edit {n}"
            records.append(("tweets", earlier, {"id": earlier, "text": final[earlier], "edited_at": 1_700_000_000 + n}))
        if n % 100 == 66 and final.get(earlier):
            final[earlier] = None
            records.append(("tweets", None, {"id": earlier, "deleted": True}))  # unkeyed, so it may overtake its post
        if n % (POSTS // LABELS) == 1:
            own_text = f"{n} {text[:1_000]}"  # a post's deletion would erase a label with the same text
            records.append(("feedback", None, {"id": n, "text": own_text, "label": rng.choice(CLASSES)}))
    return records, final, bad, nameless


def send(broker, records):
    started, sent = time.monotonic(), []
    options = {"linger_ms": 100, "batch_size": 200_000, "reconnect_backoff_max_ms": 1000, "max_block_ms": 120_000}
    with closing(KafkaProducer(bootstrap_servers=broker.address, **options)) as producer:
        for n, (topic, key, value) in enumerate(records):
            if n % 100 == 0:
                time.sleep(max(started + STREAM_SECONDS * n / len(records) - time.monotonic(), 0))
            sent.append(
                producer.send(
                    f"moodwire.{topic}",
                    value if isinstance(value, bytes) else json.dumps(value).encode(),
                    key and key.encode(),
                )
            )
        producer.flush()
    assert all(future.succeeded() for future in sent)


@pytest.mark.timeout(400 + POSTS / 200)
def test_nothing_is_lost_or_doubled(tmp_path):
    require(not missing_programs() and postgres_programs(), "this needs Java, Maven and PostgreSQL")
    records, final, bad, nameless = script()
    with ExitStack() as stack:
        broker, postgres = stack.enter_context(Broker(tmp_path)), stack.enter_context(Postgres())
        start = starter(broker, postgres.new_database(), "moodwire.")
        services = [stack.push(start(name)) for name in ("featurizer", "featurizer", "scorer", "scorer", "gateway")]
        featurizer, other_featurizer, scorer, other_scorer, gateway = (service.wait() for service in services)
        stack.callback(lambda: [print(service.command[1], service.log[-3000:], sep="\n") for service in services])
        gateway.http.put("/v1/watch/love")

        def restart(child):
            child.kill()
            child.start()

        def freeze():
            other_scorer.process.send_signal(signal.SIGSTOP)
            time.sleep(10)
            other_scorer.process.send_signal(signal.SIGCONT)

        def restart_database():
            gateway.wait()
            postgres.stop()
            eventually(lambda: not gateway.is_ready())
            postgres.start().wait()

        faults = [
            lambda: restart(featurizer), lambda: restart(scorer), lambda: restart(gateway), freeze,
            lambda: services.append(stack.push(start("scorer"))), lambda: restart(broker), lambda: restart(other_featurizer),
            restart_database, lambda: restart(other_scorer),
        ]  # fmt: skip
        with ThreadPoolExecutor(1) as thread:
            sending = thread.submit(send, broker, records)
            for fault in faults:
                time.sleep((STREAM_SECONDS - 20) / len(faults))
                fault()
            sending.result()

        kept = sum(text is not None for text in final.values()) + nameless
        patience = 60 + POSTS / 1_000

        def lag():
            lines = [line for service in services for line in service.http.get("/metrics").text.splitlines()]
            return sum(float(line.split()[-1]) for line in lines if line.startswith("moodwire_consumer_lag"))

        def settled():
            assert (gateway.count(), lag(), [s.command[1] for s in services if not s.is_ready()]) == (kept, 0, [])
            return True

        eventually(settled, patience, 1)

        def all_delivered():
            results = {record.key.decode(): json.loads(record.value) for record in consume(broker, "moodwire.scored")}
            assert not [key for key, text in final.items() if key not in results or results[key].get("text") != text][
                :5
            ]
            return len(results) == len(final) + nameless

        eventually(all_delivered, 60, 2)
        assert gateway.count() == kept
        assert {record.value for record in consume(broker, "moodwire.dead-letter")} == bad
        for key in [key for key, text in final.items() if text is None][:300]:
            assert gateway.http.get(f"/v1/posts/{key}").status_code == 404

        def heads():
            scoring = (scorer, other_scorer, gateway, services[-1])
            return {
                tuple(line for line in s.http.get("/metrics").text.splitlines() if line.startswith("moodwire_head"))
                for s in scoring
            }

        labels = sum(topic == "feedback" for topic, _, _ in records)
        eventually(lambda: gateway.get("/v1/model")["labels_learnt"] == labels, patience)
        eventually(lambda: len(heads()) == 1)
        assert gateway.get("/v1/topics")["items"]
        assert [service.stop() for service in services] == [0] * len(services)
        assert not [service.log[-2000:] for service in services if "Traceback" in service.log]
