"""Which Kafka offsets the store has already taken in, so that a replay adds nothing."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert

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
    replayed: dict[str, list[range]] = {}
    for source, first, past_last in spans:
        touching = (offsets.c.source == source) & (offsets.c.first <= past_last) & (offsets.c.past_last >= first)
        removed = connection.execute(delete(offsets).where(touching).returning(offsets.c.first, offsets.c.past_last))
        known = [range(*row) for row in removed]
        if overlapping := [run for run in known if run.stop > first and run.start < past_last]:
            replayed.setdefault(source, []).extend(overlapping)
        runs = [*known, range(first, past_last)]
        merged = {"first": min(run.start for run in runs), "past_last": max(run.stop for run in runs)}
        connection.execute(insert(offsets), {"source": source, **merged})
    return replayed


def is_replay(replayed: dict[str, list[range]], position: tuple[str, int] | None) -> bool:
    return position is not None and any(position[1] in run for run in replayed.get(position[0], ()))
