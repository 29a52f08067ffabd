"""`moodwire score`."""

import gc
import json
import sys
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import orjson
import typer

from moodwire.models.effort import Effort
from moodwire.posts.batches import LARGE_BATCH, batched, promptly_batched
from moodwire.posts.post import Event, Post, Refusal
from moodwire.posts.records import RecordReader, as_record
from moodwire.posts.result import Outcome
from moodwire_services.cli.console import Refusals, print_table, progress_bar
from moodwire_services.cli.options import FileArgument, FileFlags
from moodwire_services.settings import EffortOption, ModelOption, WatchOption, option

if TYPE_CHECKING:
    from moodwire.files.reading import Entry

_LARGE_FILE = 1_000_000  # bytes


def score(
    file: FileArgument,
    reading: FileFlags,
    output: Annotated[
        Path | None, option("output", "A .csv, .tsv, .parquet or .jsonl file, with your columns kept.")
    ] = None,
    topic: Annotated[str | None, option("topic", "Score towards this, where a post names no topic.")] = None,
    watch: WatchOption = None,
    detect_topics: Annotated[
        bool, option("detect-topics", "Find the posts' topics, and list them at the end.")
    ] = False,
    explain: Annotated[bool, option("explain", "Add the words that decided each result.")] = False,
    model: ModelOption = None,
    effort: EffortOption = Effort.NORMAL,
) -> None:
    """Scores a file: one JSON result a line, in input order."""
    from moodwire.analyzer import Analyzer
    from moodwire.files.reading import PostFile
    from moodwire.files.writing import output_form, write_results
    from moodwire.models.router import Router
    from moodwire.posts.python_values import as_events

    if output:
        output_form(output)
    analyzer, source, refusals = (
        Analyzer(Router.open(model or (), effort), watch or ()),
        PostFile(file, reading.as_options()),
        Refusals(),
    )
    if file.is_file() and file.stat().st_size > _LARGE_FILE:
        analyzer.warm_up()
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    own_columns = _SpooledColumns() if detect_topics else deque[dict[str, Any]]()
    posts, reader = 0, RecordReader(reading.as_fields())

    with progress_bar("Scoring", wanted=bool(output) or not sys.stdout.isatty()) as show:

        def events() -> Iterator[Event | Refusal]:
            nonlocal posts
            for entry in source:
                if isinstance(entry.event, Refusal):
                    refusals(entry.event)
                elif isinstance(entry.event, Post) and (posts := posts + 1) % 1000 == 0:
                    show(posts, source.fraction_read())
                if output:
                    own_columns.append(_own_columns(entry, reader))
                yield entry.event

        batches: Iterable[Sequence[Outcome]]
        if detect_topics:
            from moodwire.detection import Detection

            batches = batched(detection := Detection(analyzer, events(), topic=topic, explain=explain))
        else:
            cut = promptly_batched if str(file) == "-" else batched
            batches = analyzer.score_batches(
                cut(as_events(events(), topic) if topic else events(), LARGE_BATCH), explain=explain
            )
        if output:
            write_results(output, ((own_columns.popleft(), result) for batch in batches for result in batch))
        else:
            for batch in batches:
                sys.stdout.buffer.write(b"\n".join([*map(orjson.dumps, batch), b""]))
                sys.stdout.buffer.flush()

    if detect_topics:
        rows = [
            (t["id"], t["name"], t["count"], *t["counts"].values(), t["mean_score"], " ".join(t["terms"][:8]))
            for t in detection.topics
        ]
        print_table(("id", "topic", "posts", "negative", "neutral", "positive", "mean", "terms"), rows, sys.stderr)
    if output or refusals.summary(source) or not posts:
        print(f"{posts:,} posts scored{refusals.summary(source)}", file=sys.stderr)
    if refusals.count and not posts:
        raise typer.Exit(1)


def _own_columns(entry: "Entry", reader: RecordReader) -> dict[str, Any]:
    """A plain record as it came. Of a platform's, the post that it holds."""
    record, event = entry.record, entry.event
    if isinstance(event, Refusal):
        return record if isinstance(record, dict) else {}
    if isinstance(record, dict) and reader.unwrapped(record) is None:
        return record
    plain = as_record(event)
    return {**plain.pop("meta", {}), **plain}


class _SpooledColumns:
    """A queue on disk, for when every result waits for the end of the file."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lasts as long as the command)
        self._reading = False

    def append(self, columns: dict[str, Any]) -> None:
        self._file.write(json.dumps(columns, default=str).encode() + b"\n")

    def popleft(self) -> Any:
        if not self._reading:
            self._reading = True
            self._file.seek(0)
        return json.loads(self._file.readline())
