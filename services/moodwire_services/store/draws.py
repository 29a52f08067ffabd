"""The random samples that are handed out for review."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import orjson
from sqlalchemy import delete, exists, func, insert, select

from moodwire.posts.times import now
from moodwire.text.search import AllOf, Query
from moodwire_services.store import counters
from moodwire_services.store.bulk import among, insert_columns
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.dimensions import SKIPPED
from moodwire_services.store.finding import get_posts
from moodwire_services.store.selection import Selection, from_posts
from moodwire_services.store.stored import StoredPost
from moodwire_services.store.tables import drawn_posts, draws, labels, posts

_MOST_DRAWS = 2_000  # a key that may only read can draw, so their number is bounded
_MOST_DRAWS_AUDITED = 50

_IS_REVIEWED = (labels.c.post_id == drawn_posts.c.post_id) & labels.c.review
_REVIEWED_DRAWS = (
    select(draws)
    .where(exists().where(drawn_posts.c.draw == draws.c.id, _IS_REVIEWED))
    .order_by(draws.c.id.desc())
    .limit(_MOST_DRAWS_AUDITED)
)


@dataclass(frozen=True)
class Draw:
    id: int
    selection: Selection
    last_seq: int  # the newest post that could have been drawn

    @classmethod
    def of_row(cls, row: AnyRow) -> "Draw":
        return cls(row.id, _read_selection(row.selection), row.last_seq)

    @property
    def is_of_the_whole_stream(self) -> bool:
        """Whether nothing chose its posts by what they say. Each language has its own head, so `lang` does not."""
        by_content = self.selection.having(lang=None, repost=None, copied=None, muted=None)
        return replace(by_content, since=None, until=None) == Selection()


def draw(database: Database, selection: Selection, count: int) -> list[StoredPost]:
    """A uniform sample of the selection's scored posts, in random order."""
    last_seq = database.counter(Counter.POSTS)
    source = from_posts(selection, database.is_sqlite)
    could_be_drawn = (source.columns["base_label"] != SKIPPED) & (posts.c.seq <= last_seq)
    query = select(posts.c.id).select_from(source.table).where(*source.conditions, could_be_drawn)
    post_ids = [row.id for row in database.rows(query.order_by(func.random()).limit(count))]
    if post_ids:
        _record(database, selection, last_seq, post_ids)
    found = get_posts(database, post_ids)
    return [found[post_id] for post_id in post_ids if post_id in found]


def latest_draws(database: Database, post_ids: Collection[str]) -> dict[str, Draw]:
    """For each of these posts that has been handed out, the draw that last did so."""
    with database.reading() as connection:
        handed_out = among(connection, drawn_posts.c.post_id, post_ids)
        query = select(drawn_posts.c.post_id, func.max(drawn_posts.c.draw)).where(handed_out)
        draw_ids = {row.post_id: row[1] for row in connection.execute(query.group_by(drawn_posts.c.post_id))}
        rows = connection.execute(select(draws).where(draws.c.id.in_(set(draw_ids.values()))))
        by_id = {row.id: Draw.of_row(row) for row in rows}
    return {post_id: by_id[draw_id] for post_id, draw_id in draw_ids.items() if draw_id in by_id}


def reviewed_draws(database: Database) -> list[Draw]:
    """The newest draws of which any post has been reviewed."""
    return [Draw.of_row(row) for row in database.rows(_REVIEWED_DRAWS)]


def drawn_within(database: Database, one: Draw, selection: Selection) -> list[tuple[StoredPost, Sequence[AnyRow]]]:
    """The draw's posts that the selection has, in the order of drawing, each with its reviews."""
    source = from_posts(selection, database.is_sqlite, indexed=False)
    in_this_draw = drawn_posts.c.draw == one.id
    joined = source.table.join(drawn_posts, drawn_posts.c.post_id == posts.c.id)
    query = select(posts).select_from(joined).where(in_this_draw, *source.conditions, posts.c.seq + 0 <= one.last_seq)
    found = [StoredPost.of_row(row) for row in database.rows(query.order_by(drawn_posts.c.place))]
    reviews = defaultdict(list)
    for row in database.rows(select(labels).join(drawn_posts, _IS_REVIEWED).where(in_this_draw)):
        reviews[row.post_id].append(row)
    return [(post, reviews[post.id]) for post in found]


def _record(database: Database, selection: Selection, last_seq: int, post_ids: Sequence[str]) -> None:
    with database.writing() as connection:
        draw_id = counters.add(connection, Counter.DRAWS)
        written = orjson.dumps(selection).decode()
        connection.execute(insert(draws).values(id=draw_id, selection=written, last_seq=last_seq, drawn_at=now()))
        columns = {"draw": [draw_id] * len(post_ids), "place": range(len(post_ids)), "post_id": post_ids}
        insert_columns(connection, drawn_posts, columns)
        connection.execute(delete(draws).where(draws.c.id <= draw_id - _MOST_DRAWS))
        connection.execute(delete(drawn_posts).where(drawn_posts.c.draw <= draw_id - _MOST_DRAWS))


def _read_selection(written: str) -> Selection:
    fields = orjson.loads(written)
    query = None
    if fields["query"]:
        alternatives = fields["query"]["alternatives"]
        query = Query(tuple(AllOf(tuple(one["wanted"]), tuple(one["unwanted"])) for one in alternatives))
    topic_ids = fields["topic_ids"] and tuple(fields["topic_ids"])
    values = tuple((column, value) for column, value in fields["values"])
    return Selection(fields["since"], fields["until"], fields["topic"], topic_ids, values, query)
