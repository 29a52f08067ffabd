"""The scorer's work beside the stream. Each step gives the seconds until its next."""

import logging
import time

from moodwire.posts.times import SECOND, now
from moodwire_services.scorer.alerting import Alerting
from moodwire_services.store import search_index, watch
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import Database
from moodwire_services.store.finding import oldest_seq_after, stored_between
from moodwire_services.store.retention import Retention, expire_history, expire_posts
from moodwire_services.stream.rescoring import Rescorer
from moodwire_services.stream.suggestions import MissedSpellings

log = logging.getLogger(__name__)

_FILLED_AT_ONCE = 2_000
_BUSY_SECONDS = 0.02  # between steps, so that the stream gets the store's lock too
_FAST_STREAM = 5_000  # posts a second
_MOST_UNINDEXED = 1_000_000


class FillingIn:
    """Takes the terms that were saved since some posts were stored further back, a chunk at a time."""

    def __init__(self, database: Database, rescorer: Rescorer, alerting: Alerting) -> None:
        self._database = database
        self._rescorer = rescorer
        self._alerting = alerting

    def step(self) -> float:
        with self._rescorer.filling_in:
            return self._fill_a_chunk()

    def _fill_a_chunk(self) -> float:
        unfilled = [saved for saved in watch.saved_terms(self._database) if saved.unfilled_to is not None]
        if not unfilled:
            return 0.25
        last = max(saved.unfilled_to or 0 for saved in unfilled)
        rest = max(last - _FILLED_AT_ONCE, 0)
        due = [saved for saved in unfilled if (saved.unfilled_to or 0) >= rest]
        self._rescorer.fill_in({saved.term.key for saved in due}, stored_between(self._database, rest, last))
        oldest = oldest_seq_after(self._database, 0)
        is_done = oldest is None or oldest > rest
        for saved in due:
            if is_done:
                self._alerting.review(saved.term)
            watch.mark_unfilled(self._database, saved, None if is_done else rest)
        return _BUSY_SECONDS


class Indexing:
    """A burst of posts comes first, until so many wait that searching them without the index would be slow."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._newest = database.counter(Counter.POSTS)
        self._looked_at = time.monotonic()

    def step(self) -> float:
        newest = self._database.counter(Counter.POSTS)
        is_bursting = newest - self._newest > _FAST_STREAM * (time.monotonic() - self._looked_at)
        self._newest = newest
        self._looked_at = time.monotonic()
        if is_bursting and newest - self._database.counter(Counter.INDEXED) < _MOST_UNINDEXED:
            return 2.0
        return _BUSY_SECONDS if search_index.extend(self._database) else 2.0


class Expiry:
    def __init__(self, database: Database, retention: Retention) -> None:
        self._database = database
        self._retention = retention

    def expire_posts(self) -> float:
        return _BUSY_SECONDS if expire_posts(self._database, self._retention, now()) else 2.0

    def expire_history(self) -> float:
        is_busy = expire_history(self._database, self._retention, now())
        return 0.2 if is_busy else min(self._retention.post_age / SECOND, 600)


class SpellingWarnings:
    """Says once that a term is missing a spelling that many posts use."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._missed_spellings = MissedSpellings(database)
        self._said: set[tuple[str, str]] = set()

    def step(self) -> float:
        terms = [saved.term for saved in watch.saved_terms(self._database) if saved.unfilled_to is None]
        missed = self._missed_spellings(terms)
        for term in terms:
            for spelling, _ in missed[term.key][:1]:
                if (term.key, spelling) not in self._said:
                    self._said.add((term.key, spelling))
                    log.warning("the watch term %s misses posts that have %s; add that spelling", term.name, spelling)
        return 3.0
