"""The handles and hashtags that the watch terms are missing, in a sample of the posts."""

import time
from collections.abc import Sequence

from moodwire.watch.suggestions import Suggestion, count_tags, missed_spellings
from moodwire.watch.terms import WatchTerm
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import Database
from moodwire_services.store.finding import stored_between, stream_sample
from moodwire_services.store.stored import StoredPost, target_verdicts

_NEWEST_POSTS = 1_000
_RANDOM_POSTS = 2_000  # since an export may be sorted by brand
_FRESH_SECONDS = 10


class MissedSpellings:
    """Only those that would add much to their term."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._found: dict[str, list[Suggestion]] = {}
        self._found_for: tuple[Sequence[WatchTerm], int] = ((), 0)
        self._found_at = 0.0

    def __call__(self, terms: Sequence[WatchTerm]) -> dict[str, list[Suggestion]]:
        """By the terms' keys."""
        newest = self._database.counter(Counter.POSTS)
        earlier_terms, earlier_newest = self._found_for
        is_recent = earlier_newest >= _RANDOM_POSTS and time.monotonic() - self._found_at < _FRESH_SECONDS
        if terms != earlier_terms or not (newest == earlier_newest or is_recent):
            self._found = _missed(terms, self._sample(newest)) if terms else {}
            self._found_for = (terms, newest)
            self._found_at = time.monotonic()
        return self._found

    def _sample(self, newest: int) -> list[StoredPost]:
        posts = stored_between(self._database, newest - _NEWEST_POSTS, newest)
        posts += stream_sample(self._database, _RANDOM_POSTS, seed=0)
        return list({post.seq: post for post in posts}.values())


def _missed(terms: Sequence[WatchTerm], posts: Sequence[StoredPost]) -> dict[str, list[Suggestion]]:
    all_tags = count_tags(post.result["text"] for post in posts)
    matched_texts: dict[str, list[str]] = {}
    for post in posts:
        for key in target_verdicts(post.result):
            matched_texts.setdefault(key, []).append(post.result["text"])
    return {term.key: missed_spellings(term, all_tags, matched_texts.get(term.key, [])) for term in terms}
