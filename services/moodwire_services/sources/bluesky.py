"""Bluesky's Jetstream: every public post, over a WebSocket, with no key."""

import logging
import time
from collections.abc import Iterator, Sequence
from urllib.parse import urlencode

from websockets.exceptions import WebSocketException
from websockets.sync.client import connect

from moodwire.errors import InvalidInput
from moodwire.posts.fields import parse_json
from moodwire.posts.layout import reach
from moodwire.posts.post import Deletion, Event, Post
from moodwire.posts.records import RecordReader
from moodwire.text.language import declared_language
from moodwire.text.search import any_phrase, fingerprints

log = logging.getLogger(__name__)

_SILENCE_SECONDS = 60
_LONGEST_RETRY = 30.0


class Jetstream:
    """Yields each event with its cursor. Every deletion passes, since it does not say what its post was about."""

    def __init__(self, url: str, keywords: Sequence[str], languages: Sequence[str], cursor: int | None) -> None:
        self._url, self._cursor = url, cursor
        self._keywords = any_phrase(keywords) if keywords else None
        self._languages = None if "all" in languages else {None, *map(declared_language, languages)}
        self._reader = RecordReader()

    def __iter__(self) -> Iterator[tuple[Event, int | None]]:
        delay = 0.25
        while True:
            query = {"wantedCollections": "app.bsky.feed.post", **({"cursor": self._cursor} if self._cursor else {})}
            try:
                with connect(self._url + ("&" if "?" in self._url else "?") + urlencode(query)) as socket:
                    while True:
                        yield from self._events(socket.recv(_SILENCE_SECONDS))
                        delay = 0.25
            except (OSError, WebSocketException) as error:
                log.warning("Jetstream: %s; reconnecting in %.1f s", error or "silent", delay)
                time.sleep(delay)
                delay = min(2 * delay, _LONGEST_RETRY)

    def _events(self, message: str | bytes) -> Iterator[tuple[Event, int | None]]:
        try:
            record = parse_json(message)
        except InvalidInput as error:
            log.warning("Jetstream sent a message that is %s", error)
            return
        cursor = reach(record, ("time_us",)) or reach(record, ("payload", "seq"))
        self._cursor = cursor if isinstance(cursor, int) else self._cursor
        for event in self._reader(record):
            if isinstance(event, Deletion) or (isinstance(event, Post) and self._wanted(event)):
                yield event, self._cursor

    def _wanted(self, post: Post) -> bool:
        in_language = self._languages is None or declared_language(post.lang) in self._languages
        return in_language and (self._keywords is None or self._keywords.matches(*fingerprints([post.text])))
