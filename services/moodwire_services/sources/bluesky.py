"""Bluesky's Jetstream: every public post, over a WebSocket, with no key."""

import logging
import time
from collections.abc import Iterator, Sequence
from urllib.parse import urlencode, urlsplit

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential
from websockets.exceptions import ConnectionClosed, InvalidStatus, InvalidURI, WebSocketException
from websockets.frames import CloseCode
from websockets.sync.client import ClientConnection, connect
from websockets.typing import Subprotocol

from moodwire.errors import InvalidInput, MoodwireError
from moodwire.posts.fields import parse_json
from moodwire.posts.platforms import bluesky
from moodwire.posts.platforms.plain import first
from moodwire.posts.post import Event, Post, Refusal
from moodwire.posts.records import RecordReader
from moodwire.text.language_tags import tagged_language
from moodwire.text.search import any_phrase, fingerprints

log = logging.getLogger(__name__)

_V2_METHOD = "network.bsky.jetstream.subscribeEvents"
_V2_OLDEST_CURSOR = 10**15  # v2 reads this as a time, and moves it up to the oldest event that it has
_LARGEST_EVENT = 32 * 1024 * 1024
_SILENCE_SECONDS = 60
_FIRST_RETRY, _LONGEST_RETRY = 0.25, 30.0
_CONNECTION_FAILURES = (OSError, WebSocketException)

Message = str | bytes


class Jetstream:
    """Yields each event with its cursor. Every deletion passes, since it does not say what its posts were about."""

    def __init__(self, url: str, keywords: Sequence[str], languages: Sequence[str], cursor: int | None) -> None:
        self._url, self._cursor = url, cursor
        self._is_v2 = urlsplit(url).path.rstrip("/").endswith(_V2_METHOD)
        self._keywords = any_phrase(keywords) if keywords else None
        self._languages = None if "all" in languages else {None, *map(tagged_language, languages)}
        self._reader = RecordReader()

    def __iter__(self) -> Iterator[tuple[Event, int | None]]:
        retrying = Retrying(
            retry=retry_if_exception_type(_CONNECTION_FAILURES),
            wait=wait_exponential(_FIRST_RETRY, _LONGEST_RETRY),
            before_sleep=_log_retry,
        )
        while True:
            socket, message = retrying(self._first_message)
            try:
                while True:
                    yield from self._events(message)
                    message = self._receive(socket)
            except _CONNECTION_FAILURES as error:
                log.warning("Jetstream: %s; reconnecting", str(error) or "silent")
            finally:
                socket.close()
            time.sleep(_FIRST_RETRY)

    def _first_message(self) -> tuple[ClientConnection, Message]:
        """A connection counts as made only once it has delivered, so that one that never does is backed off from."""
        socket = self._connect()
        try:
            return socket, self._receive(socket)
        except BaseException:
            socket.close()
            raise

    def _connect(self) -> ClientConnection:
        query: dict[str, object] = {"wantedCollections": bluesky.POST_COLLECTION}
        if self._is_v2:
            query = {"collections": bluesky.POST_COLLECTION, "kinds": ("commit", "account")}
        query["maxMessageSizeBytes"] = _LARGEST_EVENT
        if self._cursor:
            query["cursor"] = self._cursor
        url = self._url + ("&" if "?" in self._url else "?") + urlencode(query, doseq=True)
        subprotocols = [Subprotocol("xrpc.v1.json")] if self._is_v2 else None
        try:
            return connect(url, subprotocols=subprotocols, max_size=_LARGEST_EVENT).__enter__()
        except InvalidURI:
            raise InvalidInput("--jetstream must be a ws:// or wss:// address") from None
        except InvalidStatus as error:
            status, reason = (
                error.response.status_code,
                bytes(error.response.body or b"")[:300].decode(errors="replace"),
            )
            if "CursorTooOld" in reason and self._cursor != _V2_OLDEST_CURSOR:
                log.warning("Jetstream no longer has cursor %s; resuming from the oldest event it has", self._cursor)
                self._cursor = _V2_OLDEST_CURSOR
            elif 400 <= status < 500 and status not in (408, 429):  # asking again would change nothing
                raise MoodwireError(f"Jetstream refused the subscription with {status}: {reason.strip()}") from None
            raise

    def _receive(self, socket: ClientConnection) -> Message:
        try:
            return socket.recv(_SILENCE_SECONDS)
        except ConnectionClosed as closed:
            if closed.sent and closed.sent.code == CloseCode.MESSAGE_TOO_BIG:
                log.warning("Jetstream sent an event over 32 MiB, which a replay would meet again; going on from now")
                self._cursor = None
            raise

    def _events(self, message: Message) -> Iterator[tuple[Event, int | None]]:
        try:
            frame = parse_json(message)
        except InvalidInput as error:
            log.warning("Jetstream sent a message that is %s", error)
            return
        if notice := first(frame, "error", "payload.name"):
            log.warning("Jetstream: %.100s: %.300s", notice, first(frame, "message", "payload.message"))
        if isinstance(cursor := first(frame, "time_us", "payload.seq"), int):
            self._cursor = cursor
        # Whatever else the server says is no post, though it may have a `message` or a `text`.
        for record in (bluesky.read(frame) if isinstance(frame, dict) else None) or ():
            for event in self._reader(record):
                if not isinstance(event, Refusal) and (not isinstance(event, Post) or self._wanted(event)):
                    yield event, self._cursor

    def _wanted(self, post: Post) -> bool:
        in_language = self._languages is None or tagged_language(post.lang or "") in self._languages
        return in_language and (self._keywords is None or self._keywords.matches(*fingerprints([post.text])))


def _log_retry(state: RetryCallState) -> None:
    error = state.outcome.exception() if state.outcome else None
    log.warning("Jetstream: %s; reconnecting in %.1f s", str(error) or "silent", state.upcoming_sleep)
