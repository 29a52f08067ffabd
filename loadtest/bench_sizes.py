"""Every interface on few, many, short and long posts, in wall time."""

import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from experiments import peers
from experiments.common import table
from loadtest.bench_library import VADER_SCRIPT, as_in_service
from loadtest.bench_services import serving, settle
from loadtest.http_load import encoded, load
from loadtest.tweets import tweets, write_posts
from moodwire.posts.batches import batched
from moodwire.posts.post import Post
from moodwire_services.runtime.settings import KafkaSettings
from moodwire_services.sources.senders import Sender
from tests.launchers import MOODWIRE, Broker, eventually

_TRIES_OF_ONE_POST = 9


def inputs(data):
    """By column, the lists of texts to time. Of several, the median counts."""

    def joined(count, each, skip):
        return [" ".join(part)[:25_000] for part in batched(tweets(data, count * each, skip), each)]

    return {
        "1 tweet": [[text] for text in tweets(data, _TRIES_OF_ONE_POST, 500_000)],
        "10,000": [tweets(data, 10_000, 510_000)],
        "1,000,000": [tweets(data, 10**6)],
        "1 of 25,000 characters": [[text] for text in joined(3, 400, 530_000)],
        "1,000 of 2,500": [joined(1_000, 25, 540_000)],
    }


def timed(work, *arguments) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def command(folder, arguments, texts):
    path = write_posts(Path(folder, "posts.jsonl"), texts)
    return timed(partial(subprocess.run, [*arguments, path], stdout=subprocess.DEVNULL, check=True))


def requests(server, path, bodies, connections=4):
    sent = [encoded(path, body) for body in bodies]
    return len(sent) / load(server.port, sent, min(connections, len(sent)))[0]


def in_batches(server, path, texts):
    return requests(server, path, ({"items": batch} for batch in batched(texts, size=len)))


def feedback(server, texts):
    labels = ({"items": [{"text": text, "label": "neutral"} for text in some]} for some in batched(texts, size=len))
    sent = requests(server, "/v1/feedback", labels, 1)
    return sent + timed(eventually, lambda: server.get("/v1/model")["caught_up"], 300, 0.005)


def through_kafka(server, sender, texts):
    def publish_and_wait(goal):
        for batch in batched(map(Post, texts)):
            sender.send(batch)
        eventually(lambda: server.get("/v1/status")["stored"] >= goal, 600, 0.005 if len(texts) < 10**5 else 0.2)

    return timed(publish_and_wait, server.get("/v1/status")["stored"] + len(texts))


def sizes(data):
    columns, lines = inputs(data), []

    def line(name, seconds_for, most=10**6):
        taken = (median(map(seconds_for, calls)) if len(calls[0]) <= most else None for calls in columns.values())
        lines.append((name, *("" if t is None else f"{1e3 * t:.3g} ms" if t < 0.9 else f"{t:.1f} s" for t in taken)))

    line("library", partial(timed, as_in_service(data).score))
    line("VADER", partial(timed, peers.vader()))
    if (data / "tweeteval").exists():
        line("fastText", partial(timed, peers.fasttext_bigrams(data)))
    with tempfile.TemporaryDirectory() as folder:
        line("`moodwire score`, with start-up", partial(command, folder, [MOODWIRE, "score"]))
        line("a VADER script, with start-up", partial(command, folder, [sys.executable, "-c", VADER_SCRIPT]))
        with serving(data) as server:
            in_batches(server, "/v1/posts", tweets(data, 20_000, 580_000))  # founds topics
            line("`POST /v1/posts`", partial(in_batches, server, "/v1/posts"))
            settle(server)
            line("`POST /v1/sentiment/batch`", partial(in_batches, server, "/v1/sentiment/batch"))
            line(
                "`POST /v1/sentiment`", lambda t: requests(server, "/v1/sentiment", ({"text": x} for x in t), 64), 10**4
            )
            line("`POST /v1/feedback`, until served", partial(feedback, server), 10**4)
        with (
            Broker(Path(folder, "broker")) as broker,
            serving(data, "--kafka", broker.address) as server,
            closing(Sender(None, None, KafkaSettings(broker.address))) as sender,
        ):
            through_kafka(server, sender, tweets(data, 20_000, 580_000))
            line("Kafka, from publishing until stored", partial(through_kafka, server, sender))
    table(("interface", *columns), lines)
