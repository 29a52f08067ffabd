"""Which posts a query is about, and that as SQL."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import ColumnElement, FromClause, literal

from moodwire.text.search import Query
from moodwire_services.store import search_index
from moodwire_services.store.dimensions import ROLLED_UP, VERDICT_DIMENSIONS
from moodwire_services.store.tables import posts, targets


@dataclass(frozen=True)
class Selection:
    since: int | None = None
    until: int | None = None
    topic: str | None = None  # a target's key. Labels and scores are then those towards it
    topic_ids: tuple[int, ...] | None = None
    values: tuple[tuple[str, Any], ...] = ()  # a dimension's column, and the value that it must have
    query: Query | None = None
    after_seq: int | None = None  # only the posts that were stored after this one

    def having(self, **values: Any) -> "Selection":
        """With these values of dimensions. None lifts a dimension's condition."""
        merged = dict(self.values) | values
        return replace(self, values=tuple(sorted(item for item in merged.items() if item[1] is not None)))

    def originals(self) -> "Selection":
        """Without reposts, copies and muted authors, so that a campaign counts once."""
        return self.having(repost=0, copied=0, muted=0)

    def value(self, column: str) -> Any:
        return dict(self.values).get(column)

    @property
    def needs_posts(self) -> bool:
        """Whether the rollups cannot answer it, so that it misses the posts that have expired."""
        is_rolled_up = all(column in ROLLED_UP for column, _ in self.values)
        return not is_rolled_up or self.query is not None or self.after_seq is not None

    def conditions(self, columns: Mapping[str, Any]) -> Iterator[ColumnElement[bool]]:
        """On time, detected topic and dimensions, which posts and rollups both have."""
        if self.since is not None:
            yield columns["bucket"] >= self.since
        if self.until is not None:
            yield columns["bucket"] < self.until
        if self.topic_ids is not None:
            yield columns["topic_id"].in_(self.topic_ids)
        for column, value in self.values:
            yield columns[column] == value


@dataclass(frozen=True)
class Source:
    """Rows to select from, with their columns under the names that the rollups have."""

    table: FromClause
    columns: Mapping[str, Any]
    conditions: list[ColumnElement[bool]]


def from_posts(selection: Selection, for_sqlite: bool, *, by_target: bool = False, indexed: bool = True) -> Source:
    """The selection's retained posts. With `by_target` a post has a row for each of its targets."""
    table: FromClause = posts
    columns: dict[str, Any] = {**posts.c, "bucket": posts.c.created_at, "posts": literal(1), "score_sum": posts.c.score}
    if selection.topic or by_target:
        table = posts.join(targets, targets.c.seq == posts.c.seq)
        columns |= {name: targets.c[name] for name in ("seq", "topic", "spelling")}
        columns |= {one.column: targets.c[one.column] for one in VERDICT_DIMENSIONS}
        columns |= {"bucket": targets.c.created_at, "score_sum": targets.c.score}

    candidates = search_index.candidates(selection.query, for_sqlite) if selection.query and indexed else None
    has_a_narrower_index = candidates is not None or selection.after_seq is not None or selection.value("author")
    if has_a_narrower_index:
        columns["bucket"] = columns["bucket"] + 0  # stops SQLite from choosing the index of time
    conditions = list(selection.conditions(columns))
    if selection.topic:
        key = targets.c.topic + "" if has_a_narrower_index else targets.c.topic
        conditions.append(key == selection.topic)
    if selection.after_seq is not None:
        conditions.append(posts.c.seq > selection.after_seq)
    if candidates is not None:
        conditions.append(posts.c.seq.in_(candidates))
    if selection.query:
        conditions.append(search_index.matches(selection.query))
    return Source(table, columns, conditions)
