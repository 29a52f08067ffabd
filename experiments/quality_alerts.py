"""Surges in a watch term's posts: on simulated streams, and on the airline tweets' own times."""

import numpy as np

from experiments.common import rows, table
from moodwire.alerts.surges import Counts, Stream, find_surges
from moodwire.posts.times import MINUTE, parse_time

DAY = 1_440  # minutes
RUNS = 20


def surges_in(own, rest):
    """From the posts of each minute."""
    minutes, every = np.arange(len(own)) * MINUTE, own + rest
    running = every > 0
    stream = Stream(Counts(minutes[running], every[running]), Counts(minutes[running], np.ones(running.sum(), int)))
    return find_surges(Counts(minutes[own > 0], own[own > 0]), stream, 0)


def simulated_streams(rng):
    """Two weeks of each: the term's rate and the rest's, by the minute. All start at a random time of day."""
    clock = np.arange(14 * DAY) + rng.integers(DAY)
    rhythm = 1 + 0.9 * np.sin(2 * np.pi * clock / DAY)  # nineteen times as busy by day as by night
    late = np.arange(len(clock)) > 9 * DAY
    flat, none = np.ones(len(clock)), np.zeros(len(clock))
    return {
        "daily rhythm, 2 posts a minute": (2 * rhythm, 50 * rhythm),
        "daily rhythm, 200 a minute, in a flat stream": (200 * rhythm, 500 * flat),
        "daily rhythm, and the term is the whole stream": (20 * rhythm, none),
        "the whole stream grows tenfold at once": (5 * rhythm * (1 + 9 * late), 50 * rhythm * (1 + 9 * late)),
        "collection stops for 8 hours in every 31": (20 * rhythm * (clock % 1_860 > 480), none),
        "posts come in one batch an hour": (300 * rhythm * (clock % 60 == 0), none),
    }


def with_a_surge(own, rest, at, posts_a_minute, rng):
    """The minutes until a surge that lasts half an hour is found, or None."""
    own = own.copy()
    own[at : at + 30] += rng.poisson(posts_a_minute, 30)
    ends = [surge.until // MINUTE - at for surge in surges_in(own, rest)]
    return next((end for end in ends if 0 < end <= 60), None)


def found_row(name, delays):
    found = [delay for delay in delays if delay is not None]
    return name, f"{len(found)} of {len(delays)}", int(np.median(found)) if found else "-"


def surges(data):
    rng = np.random.default_rng(0)
    false_alarms = {}
    for _ in range(RUNS):
        for name, (own, rest) in simulated_streams(rng).items():
            false_alarms[name] = false_alarms.get(name, 0) + len(surges_in(rng.poisson(own), rng.poisson(rest)))
    table(("simulated stream", f"alerts in {2 * RUNS} weeks"), false_alarms.items())

    posts = rows(data, "airline/test")
    minutes = np.array([parse_time(post["created_at"]) // MINUTE for post in posts])
    first, carriers = minutes.min(), np.array([post["topic"] for post in posts])
    every = np.bincount(minutes - first)
    by_carrier = {
        name: np.bincount(minutes[carriers == name] - first, minlength=len(every)) for name in sorted(set(carriers))
    }
    found = [(name, surge) for name, own in by_carrier.items() for surge in surges_in(own, every - own)]
    table(
        ("carrier", "hours in", "posts", "expected"),
        ((name, surge.since // MINUTE // 60, surge.posts, round(surge.expected)) for name, surge in found),
    )

    united = by_carrier["United"]
    times = rng.integers(DAY, len(every) - 60, 2 * RUNS)
    table(
        ("posts planted for United in half an hour", "found", "median minutes until then"),
        (
            found_row(30 * rate, [with_a_surge(united, every - united, at, rate, rng) for at in times])
            for rate in (1, 2, 4, 10)
        ),
    )
