"""Users that offer load at a fixed rate, so that a slow server cannot hide by slowing them. `curves.py` runs it."""

import json
import os
import time
from itertools import count, cycle
from pathlib import Path

import gevent
from confluent_kafka import Producer
from locust import FastHttpUser, events, task

TWEET_RATE, QUERY_RATE = float(os.environ["TWEET_RATE"]), float(os.environ["QUERY_RATE"])
REST_SHARE = 0.1
TEXTS = cycle(json.loads(Path(os.environ["TEXTS"]).read_text()))
RUN = f"{time.time_ns():x}"
IDS = (f"{RUN}{number:08x}" for number in count())
MILLISECONDS: dict[str, list[float]] = {}
PRODUCER = Producer({"bootstrap.servers": os.environ["BROKER"], "linger.ms": 10, "acks": 1})


def ticks(rate):
    """The moments at which something is due. None is skipped when the last one ran late."""
    started = time.perf_counter()
    for number in count():
        gevent.sleep(max(started + number / rate - time.perf_counter(), 0))
        yield time.perf_counter()


def publish(post_id):
    PRODUCER.produce("moodwire.tweets", json.dumps({"id": post_id, "text": next(TEXTS)}).encode())


class Paced(FastHttpUser):
    abstract, fixed_count, concurrency = True, 1, 200

    def every(self, rate, name, action):
        def timed(due):
            action()
            MILLISECONDS.setdefault(name, []).append(1000 * (time.perf_counter() - due))

        for due in ticks(rate):
            gevent.spawn(timed, due)


class KafkaPublisher(Paced):
    @task
    def run_forever(self):
        for _ in ticks(20):
            PRODUCER.poll(0)
            for number in range(round(TWEET_RATE * (1 - REST_SHARE) / 20)):
                publish(next(IDS))
                if number % 20 == 0:
                    gevent.sleep(0)  # or the other users' timings would include this loop


class RestPublisher(Paced):
    @task
    def run_forever(self):
        size = round(TWEET_RATE * REST_SHARE / 5)
        self.every(
            5, "ingest", lambda: self.client.post("/v1/posts", json={"items": [next(TEXTS) for _ in range(size)]})
        )


class Asker(Paced):
    """The paper's query: a text and a topic."""

    @task
    def run_forever(self):
        def ask():
            text = next(TEXTS)
            self.client.post("/v1/sentiment", json={"text": text, "topic": max(text.split() or ["x"], key=len)[:50]})

        self.every(QUERY_RATE, "post", ask)


class Summariser(Paced):
    @task
    def run_forever(self):
        gevent.sleep(0.5 / QUERY_RATE)
        self.every(QUERY_RATE, "get", lambda: self.client.get("/v1/sentiment?window=15m"))


class Prober(Paced):
    """From publishing a post to being able to read it."""

    @task
    def run_forever(self):
        def probe():
            publish(post_id := next(IDS))
            for pause in (0.03,) * 20 + (0.5,) * 20:
                gevent.sleep(pause)
                with self.client.get(f"/v1/posts/{post_id}", name="probe", catch_response=True) as answer:
                    answer.success()
                    if answer.status_code == 200:
                        return

        self.every(4, "queryable", probe)


@events.quitting.add_listener
def save(**_):
    PRODUCER.flush(10)
    Path(os.environ["TIMINGS"]).write_text(json.dumps(MILLISECONDS))
