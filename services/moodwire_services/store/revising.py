"""Changing stored results in place."""

from collections.abc import Callable, Iterable

from moodwire.posts.batches import batched
from moodwire_services.store.bulk import among
from moodwire_services.store.corrections import with_corrections
from moodwire_services.store.database import Database
from moodwire_services.store.posts import replace_posts, retained_where
from moodwire_services.store.stored import StoredPost
from moodwire_services.store.tables import posts
from moodwire_services.store.watch import check_revision


def revise(
    database: Database,
    seqs: Iterable[int],
    change: Callable[[StoredPost], StoredPost],
    watch_revision: int | None = None,
) -> int:
    """Corrections stay in force, and a post that was edited or deleted meanwhile is left alone. Gives how many."""
    revised = 0
    for some in batched(seqs):
        with database.writing() as connection:
            if watch_revision is not None:
                check_revision(connection, watch_revision)
            old = retained_where(connection, among(connection, posts.c.seq, some))
            new = with_corrections(connection, [change(post) for post in old])
            changed = [(before, after) for before, after in zip(old, new, strict=True) if after != before]
            replace_posts(connection, [one for one, _ in changed], [one for _, one in changed], is_arrival=False)
        revised += len(old)
    return revised
