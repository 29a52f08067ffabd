"""Sending batches of events by REST or Kafka."""

import math
import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import httpx
import orjson

from moodwire.errors import InvalidInput, MoodwireError
from moodwire.posts.post import Event, Post, Refusal
from moodwire.posts.records import as_record
from moodwire_services.errors import Unavailable, retry
from moodwire_services.runtime.settings import KafkaSettings

_FIRST_PATIENCE_SECONDS = 3  # a first batch that fails is more likely a wrong address than an outage
_PATIENCE_SECONDS = 60
_REQUEST_BYTES = 4 * 1024 * 1024
_TEMPORARY_FAILURES = (429, 502, 503, 504)


@dataclass
class Report:
    """What came of some events. A broker cannot say which were new."""

    accepted: int = 0
    new: int = 0
    known: int = 0
    refusals: list[Refusal] = field(default_factory=list)


class Transport(Protocol):
    def deliver(self, events: Sequence[Event]) -> Report: ...

    def close(self) -> None: ...


class Sender:
    """Retries a batch until it is acknowledged. Every post is given an id first, so a retry counts once."""

    def __init__(self, url: str | None, api_key: str | None, kafka: KafkaSettings, *, patient: bool = False) -> None:
        if not url and not kafka.kafka:
            raise InvalidInput("say where to send the posts, with --url URL or --kafka HOST:PORT")
        self._transport: Transport = _Rest(url, api_key) if url else _Kafka(kafka)
        self._later_patience = math.inf if patient else _PATIENCE_SECONDS
        self._patience: float = _FIRST_PATIENCE_SECONDS

    def send(self, events: Sequence[Event]) -> Report:
        prefix = f"{time.time_ns():x}{secrets.token_hex(3)}"
        for number, event in enumerate(events):
            if isinstance(event, Post) and not event.id:
                event.id = f"{prefix}{number:04x}"
        report = retry(lambda: self._transport.deliver(events), self._patience)
        self._patience = self._later_patience
        return report

    def close(self) -> None:
        self._transport.close()


class _Rest:
    def __init__(self, url: str, api_key: str | None) -> None:
        address = url if "://" in url else f"http://{url}"
        try:
            self._url = httpx.URL(address.rstrip("/").removesuffix("/v1/posts") + "/v1/posts")
        except httpx.InvalidURL:  # its message may quote a password
            raise InvalidInput("--url is not an http address") from None
        if self._url.scheme not in ("http", "https"):
            raise InvalidInput("--url is not an http address")
        self._shown_url = self._url.copy_with(userinfo=b"", query=None)
        headers = {"Content-Type": "application/json"}
        if api_key:
            headers["Authorization"] = f"Bearer {api_key}"
        self._client = httpx.Client(headers=headers, timeout=60)

    def deliver(self, events: Sequence[Event]) -> Report:
        report = Report()
        for body in _bodies(events):
            try:
                answer = self._client.post(self._url, content=body)
            except httpx.HTTPError as error:
                raise Unavailable(f"cannot reach {self._shown_url}: {error}") from None
            if answer.status_code != httpx.codes.ACCEPTED:
                failure = Unavailable if answer.status_code in _TEMPORARY_FAILURES else MoodwireError
                raise failure(f"{self._shown_url} answered {answer.status_code}: {answer.text[-300:]}")
            taken = answer.json()
            report.accepted += taken["accepted"]
            report.new += taken["new"]
            report.known += taken["known"]
            report.refusals += [Refusal(f"id {one['id']}: {one['error']}", one["id"]) for one in taken["errors"]]
        return report

    def close(self) -> None:
        self._client.close()


def _bodies(events: Sequence[Event]) -> Iterator[bytes]:
    body = orjson.dumps({"items": [as_record(event) for event in events]})
    if len(body) <= _REQUEST_BYTES:
        yield body
    else:
        yield from _bodies(events[: len(events) // 2])
        yield from _bodies(events[len(events) // 2 :])


class _Kafka:
    def __init__(self, settings: KafkaSettings) -> None:
        from moodwire_services.kafka.cluster import Cluster
        from moodwire_services.kafka.producing import Producer

        cluster = Cluster(settings)
        cluster.ensure(cluster.input)
        self._topic = cluster.input
        self._producer = Producer(cluster)

    def deliver(self, events: Sequence[Event]) -> Report:
        self._producer.publish(self._topic, events)
        return Report(accepted=len(events))

    def close(self) -> None:
        self._producer.close()
