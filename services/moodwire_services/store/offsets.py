"""Which Kafka offsets the store has already taken in, so that a replay adds nothing."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, delete

from moodwire_services.store.bulk import insert_many
from moodwire_services.store.tables import offsets


class Span(NamedTuple):
    """A run of offsets in one partition. `source` also tells a topic from a later one of the same name."""

    source: str
    first: int
    past_last: int


def take_in(connection: Connection, spans: Iterable[Span]) -> dict[str, list[range]]:
    """Records these runs, and gives for each source the parts of them that were in before.

    Runs are kept apart until they touch: a single high-water mark would lose what a reader skipped.
    """
    offered: dict[str, list[range]] = {}
    for source, first, past_last in spans:
        offered.setdefault(source, []).append(range(first, past_last))
    if not offered:
        return {}
    # All are read before any is written: a batch may hold the same run twice, and the first is no replay.
    before: dict[str, list[range]] = {source: [] for source in offered}
    for source, first, past_last in connection.execute(
        delete(offsets).where(offsets.c.source.in_(offered)).returning(offsets)
    ):
        before[source].append(range(first, past_last))
    rows = [(source, run.start, run.stop) for source in offered for run in _merged(before[source] + offered[source])]
    insert_many(connection, offsets, rows)
    replayed = {
        source: [run for run in before[source] if any(_overlap(run, new) for new in offered[source])]
        for source in offered
    }
    return {source: runs for source, runs in replayed.items() if runs}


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


def is_replay(replayed: dict[str, list[range]], position: tuple[str, int] | None) -> bool:
    return position is not None and any(position[1] in run for run in replayed.get(position[0], ()))
