"""Sending batches of events by REST or Kafka."""

import math
import secrets
import time
from collections.abc import Iterator, Sequence
from itertools import count

import httpx
import orjson

from moodwire.errors import InvalidInput, MoodwireError
from moodwire.posts.post import Event
from moodwire.posts.records import as_record
from moodwire_services.errors import Unavailable, patiently
from moodwire_services.settings import KafkaSettings

_PATIENCE_SECONDS = 60
_REQUEST_BYTES = 4 * 1024 * 1024


class Sender:
    """Retries a batch until it is acknowledged. Every post is given an id first, so a retry counts once."""

    def __init__(self, *, patient: bool) -> None:
        self._patient, self._has_worked = patient, False
        self._fresh_ids = (
            f"{run}{number:08x}" for run in [f"{time.time_ns():x}{secrets.token_hex(3)}"] for number in count()
        )

    def send(self, events: Sequence[Event]) -> None:
        for event in events:
            event.id = event.id or next(self._fresh_ids)
        # A first batch that fails is more likely a wrong address than an outage.
        patience = 3 if not self._has_worked else math.inf if self._patient else _PATIENCE_SECONDS
        patiently(lambda: self._deliver(events), patience)
        self._has_worked = True

    def _deliver(self, events: Sequence[Event]) -> None:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError


class _RestSender(Sender):
    def __init__(self, url: str, api_key: str | None, *, patient: bool) -> None:
        super().__init__(patient=patient)
        self._url = (url if "://" in url else f"http://{url}").rstrip("/").removesuffix("/v1/posts") + "/v1/posts"
        headers = {"Content-Type": "application/json", **({"Authorization": f"Bearer {api_key}"} if api_key else {})}
        self._client = httpx.Client(headers=headers, timeout=60)

    def _deliver(self, events: Sequence[Event]) -> None:
        for body in _bodies(events):
            try:
                answer = self._client.post(self._url, content=body)
            except (httpx.InvalidURL, httpx.UnsupportedProtocol) as error:
                raise InvalidInput(f"--url is not an http address: {error}") from None
            except httpx.HTTPError as error:
                raise Unavailable(f"cannot reach {self._url}: {error}") from None
            if answer.status_code != 202 or answer.json()["errors"]:
                failure = Unavailable if answer.status_code in (429, 502, 503, 504) else MoodwireError
                raise failure(f"{self._url} answered {answer.status_code}: {answer.text[-300:]}")

    def close(self) -> None:
        self._client.close()


def _bodies(events: Sequence[Event]) -> Iterator[bytes]:
    body = orjson.dumps({"items": [as_record(event) for event in events]})
    if len(body) <= _REQUEST_BYTES:
        yield body
    else:
        yield from _bodies(events[: len(events) // 2])
        yield from _bodies(events[len(events) // 2 :])


class _KafkaSender(Sender):
    def __init__(self, settings: KafkaSettings, *, patient: bool) -> None:
        from moodwire_services.kafka.cluster import Cluster
        from moodwire_services.kafka.producing import Producer

        super().__init__(patient=patient)
        cluster = Cluster(settings)
        cluster.ensure(cluster.input)
        self._producer = Producer(cluster)

    def _deliver(self, events: Sequence[Event]) -> None:
        self._producer.publish(self._producer.cluster.input, events)

    def close(self) -> None:
        self._producer.close()


def sender_for(url: str | None, api_key: str | None, kafka: KafkaSettings, *, patient: bool = False) -> Sender:
    if not url and not kafka.kafka:
        raise InvalidInput("say where to send the posts, with --url URL or --kafka HOST:PORT")
    return _RestSender(url, api_key, patient=patient) if url else _KafkaSender(kafka, patient=patient)
