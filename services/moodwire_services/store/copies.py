"""Marking copies as they are stored.

Each writing process keeps a window of the newest originals. It is only a cache of the store: it reads what other
replicas have stored before it marks a batch, and whatever it finds is looked up, so a deleted post is no original.
"""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import orjson
from sqlalchemy import Connection, func, select

from moodwire.arrays import Ints
from moodwire.copies.sketches import Sketches, sketch
from moodwire.copies.window import WINDOW, CopyWindow, nearly_repeats
from moodwire.posts.batches import batched
from moodwire_services.store import counters
from moodwire_services.store.bulk import among, in_one_cell, is_sqlite
from moodwire_services.store.changes import log_changes
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import Database
from moodwire_services.store.posts import replace_posts, retained_where
from moodwire_services.store.stored import StoredPost, digest_of
from moodwire_services.store.tables import posts

_READ_AT_ONCE = 5_000


class CopyMarker:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._window = CopyWindow()
        self._newest = 0  # the window has the stored originals up to this post
        self._others_write = True
        self._lock = threading.Lock()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """The transaction in which to call `mark`. If it fails, the window gives its posts up."""
        with self._lock:
            if self._others_write:  # most of their posts can be read without making them wait
                with self._database.reading() as connection:
                    self._others_write = self._catch_up(connection)
            committed = self._newest
            try:
                with self._database.writing() as connection:
                    yield connection
            except BaseException:
                self._window.forget(np.arange(max(committed, self._newest - WINDOW), self._newest) + 1)
                self._newest = committed
                raise

    def mark(self, connection: Connection, new: Sequence[StoredPost]) -> list[StoredPost]:
        """The posts, with `copy_of` on each copy. They must be the next to be stored, in this order."""
        self._others_write |= self._catch_up(connection)
        last_stored = self._newest
        self._newest += len(new)
        # A repost says whose it is, and has its own filter. It is neither a copy nor an original.
        places = [place for place, post in enumerate(new) if post.repost_of is None]
        own = [new[place] for place in places]
        sketches = sketch([post.words for post in own], [post.result["text"] for post in own])
        seqs = np.array(places, np.int64) + last_stored + 1

        originals, ids = self._find_stored(connection, sketches, seqs)
        unmatched = originals == 0
        originals[unmatched] = self._window.find_or_add(sketches[unmatched], seqs[unmatched], after=last_stored)

        marked = list(new)
        for found in np.flatnonzero(originals).tolist():
            seq, copy = int(originals[found]), own[found]
            original_id = ids[seq] if seq <= last_stored else new[seq - last_stored - 1].id
            marked[places[found]] = copy.with_result({**copy.result, "copy_of": original_id})
        return marked

    def _catch_up(self, connection: Connection) -> bool:
        """Reads the originals that it did not store itself. False if there was nothing to read."""
        newest = counters.read(connection, Counter.POSTS)
        if newest < self._newest:  # the store has been put back to an earlier state
            self._window, self._newest = CopyWindow(), 0
        was_behind = newest > self._newest
        for after in range(max(self._newest, newest - WINDOW), newest, _READ_AT_ONCE):
            in_page = (posts.c.seq > after) & (posts.c.seq <= min(after + _READ_AT_ONCE, newest))
            query = select(posts.c.seq, posts.c.words).where(in_page, posts.c.copied == 0, posts.c.repost == 0)
            if rows := orjson.loads(connection.scalar(in_one_cell(query, is_sqlite(connection))) or "[]"):
                seqs, words = zip(*rows, strict=True)
                self._window.add(sketch(words), np.array(seqs))
        self._newest = newest
        return was_behind

    def _find_stored(self, connection: Connection, sketches: Sketches, seqs: Ints) -> tuple[Ints, dict[int, str]]:
        """For each post, the stored one that it repeats or 0; and the ids of those."""
        while True:
            originals = self._window.find(sketches, seqs)
            found = set(originals[originals > 0].tolist())
            if not found:
                return originals, {}
            query = select(posts.c.seq, posts.c.id).where(among(connection, posts.c.seq, found))
            ids = dict(orjson.loads(connection.scalar(in_one_cell(query, is_sqlite(connection))) or "[]"))
            if len(ids) == len(found):
                return originals, ids
            self._window.forget(np.array(list(found - ids.keys())))  # deleted, edited or expired


def stays_an_original(before: StoredPost, edited: StoredPost) -> bool:
    """Whether an edit leaves a post so much as it was that its copies are still its copies."""
    could_have_copies = "copy_of" not in before.result and edited.repost_of is None
    return could_have_copies and nearly_repeats(edited.words, edited.result["text"], before.words)


def replace_originals(connection: Connection, gone_ids: Collection[str]) -> None:
    """The newest copy of each of these posts takes its place, so that their campaign still counts once."""
    if not gone_ids:
        return
    is_orphan = among(connection, posts.c.copy_of, map(digest_of, gone_ids))
    newest_copies = select(func.max(posts.c.seq)).where(is_orphan).group_by(posts.c.copy_of)
    heirs = sorted(retained_where(connection, posts.c.seq.in_(newest_copies)), key=lambda post: post.seq)
    if not heirs:
        return
    # Like an edit, each takes a new sequence number. That is how every window and the topic learner come to see it.
    counters.add(connection, Counter.EDITS, len(heirs))
    _change(connection, heirs, [replace(heir.without("copy_of"), seq=0) for heir in heirs])

    heir_of = {heir.result["copy_of"]: heir.id for heir in heirs}
    for seqs in batched(connection.scalars(select(posts.c.seq).where(is_orphan)).all()):
        copies = retained_where(connection, among(connection, posts.c.seq, seqs))
        moved = [copy.with_result({**copy.result, "copy_of": heir_of[copy.result["copy_of"]]}) for copy in copies]
        _change(connection, copies, moved)


def _change(connection: Connection, old: Sequence[StoredPost], new: Sequence[StoredPost]) -> None:
    replace_posts(connection, old, new, is_arrival=False)
    log_changes(connection, [post.id for post in new])
