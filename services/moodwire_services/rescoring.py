"""Bringing stored results up to date with a new watch term or a new model."""

from collections.abc import Iterator, Sequence

from moodwire.watch.terms import WatchTerm
from moodwire.watch.watchlist import Watchlist
from moodwire.posts.batches import batched
from moodwire.posts.times import SECOND, now
from moodwire_services.replica import Replica
from moodwire_services.store import watch
from moodwire_services.store.posts import StoredPost, revise
from moodwire_services.store.selection import oldest_seq_after, stored_between

_CHUNK = 2_000
_REPLICAS_KNOW_AFTER = 5 * SECOND


def rescore(replica: Replica, stored: Sequence[StoredPost]) -> int:
    """Each post keeps its detected topic: the one that it had then may have faded since."""
    by_seq = dict(zip((post.seq for post in stored), replica.analyzer.score(p.as_post() for p in stored), strict=True))

    def change(old: StoredPost) -> StoredPost:
        result = {**by_seq[old.seq], "topic_id": old.result["topic_id"]}
        return StoredPost.of_result(old.as_post(), result, old.arrived_at)

    return revise(replica.database, by_seq, change)


def fill_in(replica: Replica, term: WatchTerm, stored: Sequence[StoredPost]) -> list[StoredPost]:
    """Rescores those of these posts on which the term's match has changed, and gives those that match."""
    lexicon, key = replica.model.lexicon, term.name.casefold()
    watchlist, matching = Watchlist([term], lexicon), []
    for some in batched(stored, 500):
        texts = [post.result["text"] for post in some]
        found = watchlist.mentions(texts, lexicon.tokens(texts))
        had = [any(target["topic"].casefold() == key for target in post.result["targets"]) for post in some]
        rescore(replica, [post for index, post in enumerate(some) if had[index] != (index in found)])
        matching += [some[index] for index in found]
    return matching


def fill_in_step(replica: Replica) -> float:
    """Takes each newly saved term one chunk further back, from the last post that may have been stored without it."""
    database, busy = replica.database, False
    for saved in watch.saved_terms(database):
        if saved.unfilled_to is None or now() - saved.saved_at < _REPLICAS_KNOW_AFTER:
            continue
        replica.refresh()
        last = saved.unfilled_to or database.counter("posts")
        rest = last - _CHUNK
        fill_in(replica, saved.term, stored_between(database, rest, last))
        more = (oldest_seq_after(database, 0) or last) <= rest
        watch.mark_unfilled(database, saved, rest if more else None)
        busy |= more
    return 0.02 if busy else 1.0


def stored_chunks(replica: Replica) -> Iterator[list[StoredPost]]:
    after = 0
    while (first := oldest_seq_after(replica.database, after)) is not None:
        after = first
        if chunk := stored_between(replica.database, first - 1, first - 1 + _CHUNK):
            after = chunk[-1].seq
            yield chunk
