"""Where in post time another model or head took over, since figures on the two sides do not quite compare."""

from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from moodwire_services.store import counters
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.stored import StoredPost
from moodwire_services.store.tables import model_changes, periods

_CURRENT = select(model_changes).where(model_changes.c.current.is_not(None))
_BETWEEN = (
    select(model_changes.c.at, model_changes.c.model)
    .where(model_changes.c.at >= bindparam("since"), model_changes.c.at < bindparam("until"))
    .order_by(model_changes.c.seq)
)


def note_models(connection: Connection, posts: Sequence[StoredPost]) -> None:
    """For posts that have just been scored, all by the same base models."""
    first_posts = {post.result["model"]: post for post in reversed(posts)}
    for model, post in reversed(first_posts.items()):
        current = connection.execute(_CURRENT).all()
        if any((row.base_model, row.model) == (post.base_model, model) for row in current):
            continue
        replaced = [row.seq for row in current if row.base_model != post.base_model or _name(row.model) == _name(model)]
        connection.execute(update(model_changes).where(model_changes.c.seq.in_(replaced)).values(current=None))
        at = post.identity.created_at if replaced else None
        _insert(connection, post.base_model, model, at)


def note_rescoring(database: Database, base_model: str, models: Sequence[str]) -> None:
    """Every retained post now has a result of these models, so they change only where the expired posts end."""
    with database.writing() as connection:
        retained_from = connection.scalar(select(func.max(periods.c.expired_until)))
        outdated = model_changes.c.at.is_(None) | (model_changes.c.at >= (retained_from or 0))
        connection.execute(delete(model_changes).where(outdated))
        connection.execute(update(model_changes).values(current=None))
        for model in models:
            _insert(connection, base_model, model, retained_from)


def changes_between(database: Database, since: int, until: int) -> Sequence[AnyRow]:
    return database.rows(_BETWEEN, since=since, until=until)


def _insert(connection: Connection, base_model: str, model: str, at: int | None) -> None:
    seq = counters.add(connection, Counter.MODEL_CHANGES)
    connection.execute(insert(model_changes).values(seq=seq, base_model=base_model, model=model, at=at, current=True))


def _name(model: str) -> str:
    return model.rpartition("+")[0]
