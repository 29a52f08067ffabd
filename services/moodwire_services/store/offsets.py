"""Which Kafka offsets the store has already taken in, so that a replay adds nothing."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, delete

from moodwire_services.store.bulk import Columns, insert_columns
from moodwire_services.store.tables import offsets

Position = tuple[str, int]  # a source, and an offset in it
Runs = dict[str, list[range]]  # of offsets, by source


class Span(NamedTuple):
    """A run of offsets in one partition. `source` also tells a topic from a later one of the same name."""

    source: str
    first: int
    past_last: int


def record_offsets(connection: Connection, spans: Iterable[Span]) -> Runs:
    """Records these runs, and gives those recorded before that overlap them.

    Runs are kept apart until they touch: a single high-water mark would lose what a reader skipped.
    """
    offered: Runs = {}
    for span in spans:
        offered.setdefault(span.source, []).append(range(span.first, span.past_last))
    if not offered:
        return {}
    # All are read before any is written: a batch may hold the same run twice, and the first is no replay.
    before: Runs = {source: [] for source in offered}
    for row in connection.execute(delete(offsets).where(offsets.c.source.in_(offered)).returning(offsets)):
        before[row.source].append(range(row.first, row.past_last))
    merged = [(source, run) for source in offered for run in _merged(before[source] + offered[source])]
    columns: Columns = {
        "source": [source for source, _ in merged],
        "first": [run.start for _, run in merged],
        "past_last": [run.stop for _, run in merged],
    }
    insert_columns(connection, offsets, columns)

    replayed: Runs = {}
    for source, runs in before.items():
        if overlapping := [run for run in runs if any(_overlap(run, new) for new in offered[source])]:
            replayed[source] = overlapping
    return replayed


def is_replay(replayed: Runs, position: Position | None) -> bool:
    if position is None:
        return False
    source, offset = position
    return any(offset in run for run in replayed.get(source, ()))


def _overlap(one: range, other: range) -> bool:
    return one.start < other.stop and other.start < one.stop


def _merged(runs: list[range]) -> list[range]:
    merged: list[range] = []
    for run in sorted(runs, key=lambda run: run.start):
        if merged and run.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(run.stop, merged[-1].stop))
        else:
            merged.append(run)
    return merged
