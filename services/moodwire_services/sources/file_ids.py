"""Ids that make publishing a file twice harmless, and keep two files' posts apart."""

import hashlib
import sqlite3

import orjson

from moodwire.posts.post import Post
from moodwire.posts.times import DAY

_LONGEST_PREFIX = 200
_COUNT = "INSERT INTO seen VALUES (?, 1) ON CONFLICT DO UPDATE SET times = times + 1 RETURNING times"


class FileIds:
    """Call it on each post of one file, in order."""

    def __init__(self) -> None:
        self._rows_so_far = hashlib.blake2b(digest_size=12)
        self._seen = sqlite3.connect("", check_same_thread=False)  # a temporary one, which spills to disk
        self._seen.execute("CREATE TABLE seen (digest BLOB PRIMARY KEY, times INTEGER) WITHOUT ROWID")

    def __call__(self, post: Post) -> None:
        if post.id:
            # Another file may have numbered its own rows alike. The store uses this one if so.
            post.fallback_id = f"{post.id[:_LONGEST_PREFIX]}~{_digest(post.text, post.created_at).hex()[:12]}"
        elif post.created_at is not None and post.created_at % DAY:
            # A text and a time of day name a post, in whichever export it comes.
            digest = _digest(post.text, post.created_at, post.author, post.topic)
            (times,) = self._seen.execute(_COUNT, (digest,)).fetchone()
            post.id = f"{post.created_at:x}{digest.hex()[:14]}" + (f".{times}" if times > 1 else "")
        else:
            # "Thanks!" in two files is two posts. So the id rests on every row up to this one,
            # which also suits a file that grows.
            self._rows_so_far.update(_digest(post.text, post.created_at, post.author, post.topic, post.meta))
            post.id = self._rows_so_far.hexdigest()

    def close(self) -> None:
        self._seen.close()


def _digest(*parts: object) -> bytes:
    return hashlib.blake2b(orjson.dumps(parts), digest_size=12).digest()
