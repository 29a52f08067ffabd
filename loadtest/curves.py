"""`make loadtest`: the topic-attention paper's three load curves, carried on to saturation."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from prometheus_client.parser import text_string_to_metric_families

import moodwire
from experiments.common import table
from loadtest.bench_services import train_head
from moodwire.posts.times import MINUTE, now
from moodwire_services.demo.story import Story
from tests.launchers import Broker, Service, eventually

TWEET_RATES = (200, 600, 2_000, 4_000, 7_000, 10_000, 14_000, 18_000)
QUERY_POINTS = {200: (5, 15, 30), 400: (5, 15, 30), 600: (5, 15, 30, 100, 300), 7_000: (30, 100)}


def counters(server) -> dict[str, float]:
    totals: dict[str, float] = {}
    for family in text_string_to_metric_families(server.http.get("/metrics").text):
        for sample in family.samples:
            totals[sample.name] = totals.get(sample.name, 0) + sample.value
    return totals


def fill_window(server, texts) -> None:
    """So that the windowed query has a quarter of an hour to sum from the start."""
    for minutes in range(15, 0, -1):
        server.post_items(
            "/v1/posts", [{"text": text, "created_at": now() - minutes * MINUTE} for text in islice(texts, 1_000)]
        )


def measure(server, broker, folder, texts, tweet_rate, query_rate, seconds) -> dict[str, float]:
    (folder / "texts.json").write_text(json.dumps(list(islice(texts, int((tweet_rate + query_rate) * (seconds + 1))))))
    settings = {
        "TWEET_RATE": tweet_rate,
        "QUERY_RATE": query_rate,
        "BROKER": broker.address,
        "TEXTS": folder / "texts.json",
        "TIMINGS": folder / "timings.json",
    }
    command = [
        sys.executable,
        "-m",
        "locust",
        "-f",
        Path(__file__).with_name("locustfile.py"),
        "--headless",
        "--only-summary",
    ]
    command += [
        "--host",
        server.url,
        "--users",
        "5",
        "--spawn-rate",
        "100",
        "--run-time",
        f"{seconds}s",
        "--exit-code-on-error",
        "0",
    ]
    before = counters(server)
    subprocess.run(
        command,
        env=os.environ | {k: str(v) for k, v in settings.items()},
        check=True,
        capture_output=True,
        timeout=seconds + 90,
    )
    after, timings = counters(server), json.loads((folder / "timings.json").read_text())
    eventually(lambda: not counters(server)["moodwire_consumer_lag_records"], 120, 0.5)

    def grown(name):
        return after[f"moodwire_{name}"] - before[f"moodwire_{name}"]

    return {
        "tweet_rate": tweet_rate,
        "query_rate": query_rate,
        "scored": (grown("posts_scored_total") + grown("posts_skipped_total")) / seconds,
        "assigned": grown("topics_assigned_total") / seconds,
        "feature_us": 1e6 * grown("feature_build_seconds_sum") / grown("feature_vectors_total"),
        **{
            f"{name}_p{p}": np.percentile(timings.get(name, [np.nan]), p)
            for name in ("post", "get", "queryable")
            for p in (50, 99)
        },
    }


def draw(by_tweets, by_queries, path):
    figure, (features, topics, posts, gets) = plt.subplots(1, 4, figsize=(15, 3.6), layout="constrained")
    offered = [point["tweet_rate"] for point in by_tweets]
    features.plot(offered, [point["feature_us"] for point in by_tweets], "o-")
    features.set(title="Feature vector, wall time a post", xlabel="tweets offered a second", ylabel="µs", ylim=0)
    for name, label in (("scored", "posts handled"), ("assigned", "posts given a topic")):
        topics.plot(offered, [point[name] for point in by_tweets], "o-", label=label)
    topics.set(title="Topics assigned", xlabel="tweets offered a second", ylabel="a second", ylim=0)
    for axes, name, title in ((posts, "post", "POST /v1/sentiment, p99"), (gets, "get", "GET /v1/sentiment, p99")):
        for rate in QUERY_POINTS:
            own = [point for point in by_queries if point["tweet_rate"] == rate]
            axes.loglog(
                [p["query_rate"] for p in own], [p[f"{name}_p99"] for p in own], "o-", label=f"{rate:,} tweets a second"
            )
        axes.set(title=title, xlabel="queries a second, of each kind", ylabel="ms")
    for axes in (topics, posts):
        axes.legend(frameon=False)
    figure.savefig(path, dpi=90)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=Path, help="any file of posts; default: the demo's invented ones")
    parser.add_argument("--seconds", type=int, default=12, help="a point")
    parser.add_argument("--plot", type=Path, default=Path("build/load-curves.png"))
    arguments = parser.parse_args()
    if arguments.posts:
        texts = cycle(post.text for post in moodwire.read_file(arguments.posts) if isinstance(post, moodwire.Post))
    else:
        story = Story()
        texts = iter(lambda: story.text(1), None)
    with tempfile.TemporaryDirectory() as name, Broker((folder := Path(name)) / "broker") as broker:  # noqa: SIM117
        with Service("serve", "--kafka", broker.address, "--data-dir", folder) as server:
            train_head(server, list(islice(texts, 1_000)))
            fill_window(server, texts)

            def point(tweet_rate, query_rate):
                return measure(server, broker, folder, texts, tweet_rate, query_rate, arguments.seconds)

            point(2_000, 30)  # warms the broker's compiler, and founds topics
            by_queries = [point(rate, queries) for rate, query_rates in QUERY_POINTS.items() for queries in query_rates]
            by_tweets = [point(rate, 5) for rate in TWEET_RATES]
    table(list(by_tweets[0]), ([f"{value:.1f}" for value in p.values()] for p in (*by_tweets, *by_queries)))
    arguments.plot.parent.mkdir(parents=True, exist_ok=True)
    draw(by_tweets, by_queries, arguments.plot)
    print(f"\nDrew {arguments.plot}")


if __name__ == "__main__":
    main()
