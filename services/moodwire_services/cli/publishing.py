"""`moodwire publish` and `moodwire follow`."""

import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Annotated

import typer

from moodwire.errors import InvalidInput
from moodwire.posts.batches import BATCH_POSTS, batched, promptly_batched
from moodwire.posts.post import Event, Post, Refusal
from moodwire.posts.times import now
from moodwire_services.cli.console import Refusals, progress_bar
from moodwire_services.cli.options import FileArgument, FileFlags
from moodwire_services.runtime.settings import KafkaSettings, option

_BATCHES_A_SECOND = 20


@dataclass(frozen=True)
class Destination:
    url: Annotated[str | None, option("url", "A running moodwire, such as http://127.0.0.1:8000.")] = None
    api_key: Annotated[str | None, option("api-key", "Its key, if it has one.")] = field(default=None, repr=False)


class Source(StrEnum):
    BLUESKY = "bluesky"
    DEMO = "demo"


def publish(
    file: FileArgument,
    destination: Destination,
    kafka: KafkaSettings,
    reading: FileFlags,
    rate: Annotated[
        float | None, option("rate", "Posts a second. Default: as fast as they are taken.", min=0.001)
    ] = None,
    as_live: Annotated[bool, option("as-live", "Stamp the posts with the present time.")] = False,
) -> None:
    """Sends a file's posts to Kafka or to a running moodwire."""
    from moodwire.files.reading import PostFile
    from moodwire_services.sources.file_ids import FileIds
    from moodwire_services.sources.senders import Report, Sender

    if as_live:
        reading = replace(reading, time_field="none")
    source = PostFile(file, reading.as_options())
    refusals, total = Refusals(), Report()
    batch_size = BATCH_POSTS if rate is None else min(max(int(rate / _BATCHES_A_SECOND), 1), BATCH_POSTS)
    cut = promptly_batched if str(file) == "-" else batched
    with (
        closing(Sender(destination.url, destination.api_key, kafka)) as sender,
        closing(FileIds()) as give_id,
        progress_bar("Publishing") as show,
    ):
        started = time.monotonic()
        for batch in cut(_accepted((entry.event for entry in source), refusals), batch_size):
            if rate:
                time.sleep(max(started + total.accepted / rate - time.monotonic(), 0))
            for post in (event for event in batch if isinstance(event, Post)):
                give_id(post)
                if as_live:
                    post.created_at = now()
            report = sender.send(batch)
            total = Report(total.accepted + report.accepted, total.new + report.new, total.known + report.known)
            for refusal in report.refusals:
                refusals(refusal)
            show(total.accepted, source.fraction_read())
    fates = f" ({total.new:,} new, {total.known:,} known)" if destination.url else ""
    print(f"{total.accepted:,} published{fates}{refusals.summary(source)}", file=sys.stderr)
    if refusals.count and not total.accepted:
        raise typer.Exit(1)


def follow(
    source: Annotated[Source, typer.Argument(help="Bluesky's public Jetstream, or the demo's invented posts.")],
    destination: Destination,
    kafka: KafkaSettings,
    keyword: Annotated[
        list[str] | None, option("keyword", "Keep posts with this word or phrase. Repeat it for more.")
    ] = None,
    language: Annotated[
        list[str] | None,
        option("language", "Keep posts in this language, or `all`. Default: those that moodwire reads."),
    ] = None,
    jetstream: Annotated[str, option("jetstream", "Its address.")] = "wss://jetstream2.us-east.bsky.network/subscribe",
    cursor: Annotated[int | None, option("cursor", "Resume from here; a stopped run prints its own.")] = None,
    limit: Annotated[int | None, option("limit", "Stop after this many.", min=1)] = None,
) -> None:
    """Sends a live source's posts, as publish does."""
    import signal
    from itertools import islice

    from moodwire.models.catalogue import read_cards
    from moodwire_services.demo.story import Story
    from moodwire_services.runtime.logs import configure_logs
    from moodwire_services.sources.bluesky import Jetstream
    from moodwire_services.sources.senders import Sender

    if not jetstream.startswith(("ws://", "wss://")):
        raise InvalidInput("--jetstream must be a ws:// or wss:// address")
    configure_logs()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sent, refusals = 0, Refusals()
    languages = language or [code for card in read_cards() for code in card.languages]
    live = Jetstream(jetstream, keyword or [], languages, cursor) if source is Source.BLUESKY else Story().live()
    with (
        closing(Sender(destination.url, destination.api_key, kafka, patient=True)) as sender,
        progress_bar("Following") as show,
    ):
        try:
            for batch in promptly_batched(islice(live, limit)):
                report = sender.send([event for event, _ in batch])
                for refusal in report.refusals:
                    refusals(refusal)
                sent += report.accepted
                cursor = batch[-1][1]
                show(sent, None)
        except KeyboardInterrupt:
            pass
    print(f"{sent:,} published" + (f"; resume with --cursor {cursor}" if cursor else ""), file=sys.stderr)


def _accepted(events: Iterable[Event | Refusal], refusals: Refusals) -> Iterator[Event]:
    for event in events:
        if isinstance(event, Refusal):
            refusals(event)
        else:
            yield event
