"""An endless stream with a plot: steady subjects, one that emerges, and one whose mood turns."""

import secrets
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path
from random import Random

from moodwire.posts.post import Event, Post
from moodwire.posts.times import MINUTE, SECOND, now
from moodwire.text.patterns import fill
from moodwire.watch.terms import WatchTerm

_HISTORY = 40 * MINUTE  # sent at once, so that there is something to see
_POSTS_A_SECOND = 4
_CYCLE = 90 * MINUTE  # longer than an alert's cool-down


def everyday_posts() -> list[str]:
    """Model-written posts on everyday subjects: a negative, a neutral and a positive one in turn."""
    return Path(__file__).with_name("chatter.txt").read_text(encoding="utf-8").splitlines()


class Story:
    def __init__(self, seed: int = 0) -> None:
        script = tomllib.loads(Path(__file__).with_name("script.toml").read_text(encoding="utf-8"))
        self._threads = script["thread"]
        self._lists = {**script["lists"], "chatter": everyday_posts()}
        self.watch_terms = [WatchTerm.parse(term) for term in script["watch"]]
        self._rng, self._run = Random(seed), secrets.token_hex(3)
        self._start = now()
        self._sent = 0

    def text(self, minute: float) -> str:
        """A post from this minute of the plot, in which 0 is the demo's start."""
        running = [
            thread for thread in self._threads if thread.get("from", minute) <= minute <= thread.get("to", minute)
        ]
        (thread,) = self._rng.choices(running, [thread["weight"] for thread in running])
        return fill(self._rng.choice(thread["posts"]), self._lists, self._rng)

    def due(self) -> list[Event]:
        """The posts since the last call."""
        posts: list[Event] = []
        while (at := self._start - _HISTORY + self._sent * SECOND // _POSTS_A_SECOND) <= now():
            minute = ((at - self._start + _HISTORY) % _CYCLE - _HISTORY) / MINUTE
            posts.append(
                Post(
                    self.text(minute),
                    f"demo-{self._run}-{self._sent}",
                    None,
                    at,
                    "en",
                    meta={"source": "model-written"},
                )
            )
            self._sent += 1
        return posts

    def live(self) -> Iterator[tuple[Event, None]]:
        while True:
            yield from ((post, None) for post in self.due())
            time.sleep(1 / _POSTS_A_SECOND)
