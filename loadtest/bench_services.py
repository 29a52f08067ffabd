"""The running services, with the store, topics and a trained head on."""

import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from random import Random

import numpy as np
import psutil

from experiments.common import rows, table
from loadtest.http_load import encoded, load
from loadtest.tweets import tweets, write_posts
from moodwire.posts.batches import batched
from moodwire.posts.times import DAY, now
from tests.launchers import MOODWIRE, Broker, Postgres, Service, eventually


def megabytes(service) -> int:
    return psutil.Process(service.process.pid).memory_info().rss // 10**6


def cpu(child) -> float:
    process = psutil.Process(child.process.pid)
    return sum(sum(p.cpu_times()[:4]) for p in (process, *process.children()))


def settle(server) -> None:
    """Until the topic learner has worked off its backlog."""

    def is_idle():
        before = cpu(server)
        time.sleep(3)  # longer than it rests
        return cpu(server) - before < 0.2

    eventually(is_idle, 180)


def train_head(server, texts) -> None:
    """Also waits out the filling in of new watch terms, which happens once."""
    results = server.post_items("/v1/sentiment/batch", texts)["results"]
    server.post_items(
        "/v1/feedback",
        [{"text": t, "label": r["label"], "review": True} for t, r in zip(texts, results, strict=True) if r["label"]],
    )
    eventually(lambda: server.get("/v1/model")["caught_up"], 60)
    eventually(lambda: not any(term["filling_in"] for term in server.get("/v1/watch")["items"]))


@contextmanager
def serving(data, *flags):
    with (
        tempfile.TemporaryDirectory() as folder,
        Service("serve", "--data-dir", folder, "--watch", "bitcoin", "--watch", "apple", *flags) as server,
    ):
        train_head(server, tweets(data, 1_000, 600_000))
        yield server


def batches(path, items):
    return [encoded(path, {"items": batch}) for batch in batched(items)]


def rest(data):
    with serving(data) as server:
        ingested, _ = load(server.port, batches("/v1/posts", tweets(data, 100_000)), 4)
        settle(server)
        singles = [encoded("/v1/sentiment", {"text": text}) for text in tweets(data, 35_000, 100_000)]
        flat_out, _ = load(server.port, singles[:30_000], 64)
        _, paced = load(server.port, singles[30_000:], 16, 500)
        in_batches, _ = load(server.port, batches("/v1/sentiment/batch", tweets(data, 100_000, 200_000)), 4)
        waits = []
        for text in tweets(data, 10, 400_000):
            started = time.perf_counter()
            server.post_items("/v1/feedback", [{"text": text, "label": "neutral"}])
            eventually(lambda: server.get("/v1/model")["caught_up"], pause=0.005)
            waits.append(time.perf_counter() - started)
        memory = megabytes(server)
        server.stop()
        started = time.perf_counter()
        server.start().wait()
        figures = {
            "POST /v1/posts, posts a second": round(1000 * ingested),
            "POST /v1/sentiment/batch, posts a second": round(1000 * in_batches),
            "POST /v1/sentiment, requests a second over 64 connections": round(flat_out),
            "the same at 500 a second: median and p99, ms": "{:.1f}, {:.1f}".format(*np.percentile(paced, (50, 99))),
            "a label sent to its being served, worst of 10, s": f"{max(waits):.2f}",
            "start to ready, s": f"{time.perf_counter() - started:.2f}",
            "memory, MB": memory,
        }
    table(("measure", "figure"), figures.items())


def kafka(data, count=500_000):
    """Works off a backlog. The rate is from the first tenth to the last post."""
    lines = []
    with tempfile.TemporaryDirectory() as folder, Broker(Path(folder, "broker")) as broker, Postgres() as postgres:
        posts = write_posts(Path(folder, "posts.jsonl"), tweets(data, count))
        subprocess.run([MOODWIRE, "publish", posts, "--kafka", broker.address, "--input-topic", "backlog"], check=True)
        for roles, store in (
            (["serve"], ("--data-dir", folder)),
            (["gateway", "scorer", "featurizer"], ("--database", postgres.url())),
        ):
            with Service("serve", *store, "--watch", "bitcoin", "--watch", "apple") as preparing:
                train_head(preparing, tweets(data, 1_000, 600_000))
            with ExitStack() as stack:
                flags = (
                    "--kafka",
                    broker.address,
                    "--kafka-prefix",
                    f"{roles[0]}.",
                    "--input-topic",
                    "backlog",
                    *store,
                )
                services = {role: stack.enter_context(Service(role, *flags)) for role in roles}
                everyone, marks = {**services, "broker": broker, "PostgreSQL": postgres}, []
                for goal in (count // 10, count):
                    eventually(lambda: services[roles[0]].get("/v1/status")["stored"] >= goal, 300, 0.2)
                    marks.append(
                        np.array(
                            [
                                services[roles[0]].get("/v1/status")["stored"],
                                time.monotonic(),
                                *map(cpu, everyone.values()),
                            ]
                        )
                    )
                posts_done, seconds, *spent = marks[1] - marks[0]
                costs = ", ".join(
                    f"{name} {s / posts_done * 1e6:.0f}" for name, s in zip(everyone, spent, strict=True) if s > 0.1
                )
                lines.append(
                    (" + ".join(roles), round(posts_done / seconds), costs, max(map(megabytes, services.values())))
                )
    table(("services", "posts a second", "CPU µs a post", "largest process, MB"), lines)


def emergence(data):
    chatter, rng, lines = [row["text"] for row in rows(data, "pool/hc-corpora")], Random(0), []
    for rate, share, warm_up in ((1_000, 0.02, 20), (1, 0.3, 0)):
        with serving(data) as server:
            started, seconds = time.monotonic(), "over 60"
            for second in range(warm_up + 60):
                time.sleep(max(started + second - time.monotonic(), 0))
                if second >= warm_up and any(
                    "zorvane" in t["terms"][:3] and t["trending"] for t in server.get("/v1/topics")["items"]
                ):
                    seconds = second - warm_up
                    break
                texts = [chatter.pop() for _ in range(rate)]
                words = ["zorvane", "quillix", "brantor"]
                server.post_items(
                    "/v1/posts",
                    [
                        f"{t} {' '.join(rng.sample(words, 2))}" if second >= warm_up and rng.random() < share else t
                        for t in texts
                    ],
                )
            lines.append((rate, f"{share:.0%}", seconds))
    table(("posts a second", "share of the new subject", "seconds to a named, trending topic"), lines)


def large_store(data, millions=5):
    """Posts spread over a day, in by REST."""
    lines, first = [], now() - DAY
    with serving(data) as server:
        for million in range(millions):
            numbered = enumerate(tweets(data, 10**6, million * 10**6), million * 10**6)
            posts = ({"text": text, "created_at": first + n * DAY // (millions * 10**6)} for n, text in numbered)
            load(server.port, batches("/v1/posts", posts), 4)
            lines.append((million + 1, megabytes(server)))
        table(("million posts", "memory, MB"), lines)

        def worst(path):
            def once():
                started = time.perf_counter()
                server.http.get(path).raise_for_status()
                return 1000 * (time.perf_counter() - started)

            return f"`{path}`", *(f"{ms:.0f}" for ms in np.percentile([once() for _ in range(20)], (50, 100)))

        settle(server)
        queries = (
            "sentiment?window=15m",
            "sentiment?window=24h",
            "sentiment?window=24h&topic=apple",
            "topics?window=1h",
            "posts?topic=apple",
            "sentiment?q=coffee",
            "posts?q=coffee",
        )
        table(("query", "median ms", "worst of 20"), (worst(f"/v1/{query}") for query in queries))
