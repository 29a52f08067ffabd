"""`moodwire score`."""

import gc
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import orjson
import typer

from moodwire.models.effort import Effort
from moodwire.posts.batches import LARGE_BATCH, batched, promptly_batched
from moodwire.posts.post import Event, Post, Refusal
from moodwire.posts.result import Outcome
from moodwire_services.cli.console import Refusals, print_table, progress_bar
from moodwire_services.cli.options import FileArgument, FileFlags
from moodwire_services.runtime.settings import EffortOption, ModelOption, WatchOption, option

if TYPE_CHECKING:
    from moodwire.detection import Detection
    from moodwire.files.reading import PostFile
    from moodwire.files.writing import ResultFile

_LARGE_FILE = 1_000_000  # bytes


def score(
    file: FileArgument,
    reading: FileFlags,
    output: Annotated[
        Path | None, option("output", "A .csv, .tsv, .xlsx, .parquet or .jsonl file, with your columns kept.")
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
    from moodwire.files.writing import ResultFile, output_form
    from moodwire.models.router import Router
    from moodwire.posts.python_values import as_events
    from moodwire_services.cli.spellings import SpellingAdvice

    if output:
        output_form(output)
        _unwind_on_signals()
    analyzer = Analyzer(Router.open(model or (), effort), watch or ())
    source = PostFile(file, reading.as_options())
    terms = analyzer.featurizer.watchlist.terms
    advice = SpellingAdvice(terms)
    if file.is_file() and file.stat().st_size > _LARGE_FILE:
        analyzer.warm_up()
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)

    with ExitStack() as stack:
        show = stack.enter_context(progress_bar("Scoring", wanted=bool(output) or not sys.stdout.isatty()))
        result_file = stack.enter_context(ResultFile(output, [term.name for term in terms])) if output else None
        counted = _CountedEvents(source, result_file, show)
        events = advice.noting(counted) if terms else counted
        batches: Iterable[Sequence[Outcome]]
        if detect_topics:
            from moodwire.detection import Detection

            detection = Detection(analyzer, events, topic=topic, explain=explain)
            batches = batched(detection)
        else:
            cut = promptly_batched if str(file) == "-" else batched
            cut_events = cut(as_events(events, topic) if topic else events, LARGE_BATCH)
            batches = analyzer.score_batches(cut_events, explain=explain)
        for batch in batches:
            advice.add_results(batch)
            if result_file:
                result_file.add_results(batch)
            else:
                sys.stdout.buffer.write(b"\n".join([*map(orjson.dumps, batch), b""]))
                sys.stdout.buffer.flush()
        if result_file:
            result_file.write(source.parquet_path())

    if detect_topics:
        _print_topics(detection)
    for line in advice.lines():
        print(line, file=sys.stderr)
    summary = counted.refusals.summary(source)
    if output or summary or not counted.posts:
        print(f"{counted.posts:,} posts scored{summary}", file=sys.stderr)
    if counted.refusals.count and not counted.posts:
        raise typer.Exit(1)


class _CountedEvents:
    """A file's events. In passing it reports bad rows, shows progress and hands each row to the output file."""

    def __init__(
        self, source: "PostFile", result_file: "ResultFile | None", show: Callable[[int, float | None], None]
    ) -> None:
        self._source, self._result_file, self._show = source, result_file, show
        self.refusals = Refusals()
        self.posts = 0

    def __iter__(self) -> Iterator[Event | Refusal]:
        for entry in self._source:
            event = entry.event
            if isinstance(event, Post):
                self.posts += 1
                if self.posts % 1000 == 0:
                    self._show(self.posts, self._source.fraction_read())
            elif isinstance(event, Refusal):
                self.refusals(event)
            if self._result_file:
                columns = self._source.own_columns(entry)
                repaired = event.text if isinstance(event, Post) and event.as_sent else None
                self._result_file.add_row(columns, entry.line, None if repaired in columns.values() else repaired)
            yield event


def _unwind_on_signals() -> None:
    """By default these end the process at once, which would leave the half-written file behind."""
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores SIGHUP
            signal.signal(number, lambda received, frame: sys.exit(128 + received))


def _print_topics(detection: "Detection") -> None:
    header = ("id", "topic", "posts", "negative", "neutral", "positive", "mean", "terms")
    rows = [
        (
            topic["id"],
            topic["name"],
            topic["count"],
            *topic["counts"].values(),
            topic["mean_score"],
            " ".join(topic["terms"][:8]),
        )
        for topic in detection.topics
    ]
    print_table(header, rows, sys.stderr)
