"""Watching each watch term for a turn in its mood, or a surge in its posts."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, partial

import numpy as np

from moodwire.alerts import surges, turns
from moodwire.alerts.episodes import COOL_DOWN
from moodwire.alerts.kinds import AlertKind
from moodwire.alerts.surges import Counts, Stream, Surge, find_surges
from moodwire.alerts.turns import Turn, find_turns
from moodwire.posts.labels import NEGATIVE
from moodwire.posts.times import MINUTE, SECOND, now
from moodwire.watch.terms import WatchTerm
from moodwire_services.store import alerts, periods, watch
from moodwire_services.store.alerts import Finding, Subject
from moodwire_services.store.database import Database
from moodwire_services.store.dimensions import SKIPPED
from moodwire_services.store.selection import Selection
from moodwire_services.store.tallies import Grid, Tally, tally

log = logging.getLogger(__name__)

_CHECK_SECONDS = 3.0
_CLOCK_SLACK = 10 * SECOND
_REACH = turns.BASELINE + max(turns.WINDOWS)  # how far from a changed minute a test can be affected


class Alerting:
    """Reposts, copies and muted authors are left out: one text going round is not many people talking."""

    def __init__(self, database: Database, delivered_kinds: Collection[AlertKind] = ()) -> None:
        self._database = database
        self._delivered_kinds = delivered_kinds
        self._checked_at = now() - 5 * MINUTE
        self._surges_seen: set[tuple[str, int]] = set()  # at the last check: each one's term and start

    def check(self) -> float:
        started = now()
        seen = set()
        if changed := periods.with_arrivals(self._database, self._checked_at - _CLOCK_SLACK):
            stream = cache(partial(self._stream, *changed))
            for term, _, unfilled_to in watch.saved_terms(self._database):
                if unfilled_to is not None:  # half a term's posts could show anything
                    continue
                found_turns, found_surges = self._find(term, *changed, stream)
                self._raise(Subject(AlertKind.MOOD, term.name), found_turns)
                # The edge of an archive that is still loading looks like a surge, but has moved by the next check.
                seen |= {(term.key, surge.since) for surge in found_surges}
                standing = [surge for surge in found_surges if (term.key, surge.since) in self._surges_seen]
                self._raise(Subject(AlertKind.VOLUME, term.name), standing)
        if seen <= self._surges_seen:  # otherwise the next check must look at the same range
            self._checked_at = started
        self._surges_seen = seen
        return _CHECK_SECONDS

    def review(self, term: WatchTerm) -> None:
        """Brings a term's alerts into line with its new definition, wherever their posts are retained."""
        until = now()
        found_turns, found_surges = self._find(term, 0, until, partial(self._stream, 0, until))
        self._restate(Subject(AlertKind.MOOD, term.name), term.key, found_turns)
        self._restate(Subject(AlertKind.VOLUME, term.name), term.key, found_surges)

    def _find(
        self, term: WatchTerm, since: int, until: int, stream: Callable[[], Stream]
    ) -> tuple[list[Turn], list[Surge]]:
        recent = self._by_minute(term.key, since - _REACH, until + _REACH, ("base_model", "base_label"))
        found_surges = find_surges(_counts(recent), None, since)
        if found_surges:  # only now is it worth reading the whole stream, and last week
            found_surges = find_surges(
                _counts(self._by_minute(term.key, since - surges.REACH, until + _REACH)), stream(), since
            )
        return _turns(recent, since), found_surges

    def _stream(self, since: int, until: int) -> Stream:
        since, until = since - surges.REACH, until + _REACH
        posts = _counts(self._by_minute(None, since, until))
        widths = periods.bucket_widths(self._database, since, until)
        minutes_each = [widths.get(minute, MINUTE) // MINUTE for minute in posts.minutes.tolist()]
        running = np.minimum(np.array(minutes_each, np.int64), posts.between(posts.minutes, posts.minutes + MINUTE))
        return Stream(posts, Counts(posts.minutes, running))

    def _by_minute(self, key: str | None, since: int, until: int, by: tuple[str, ...] = ()) -> list[Tally]:
        return tally(self._database, Selection(since, until, key).originals(), Grid(MINUTE), by)

    def _restate(self, subject: Subject, key: str, found: Sequence[Finding]) -> None:
        found = [one for one in found if self._is_retained(one.since, one.lasted_until)]
        for row in alerts.find_alerts(self._database, Selection(topic=key), [subject.kind]):
            if self._is_retained(row.since, row.until):
                near = (one for one in found if one.since < row.until + COOL_DOWN and one.lasted_until > row.since)
                same = next(near, None)
                alerts.restate_alert(self._database, row.id, subject, same)
                found = [other for other in found if other is not same]
        self._raise(subject, found)

    def _is_retained(self, since: int, until: int) -> bool:
        return periods.expired_until(self._database, since, until) is None

    def _raise(self, subject: Subject, found: Iterable[Finding]) -> None:
        for one in found:
            if not alerts.raise_alert(self._database, subject, one, deliver=subject.kind in self._delivered_kinds):
                continue
            if isinstance(one, Turn):
                shares = 100 * one.share, 100 * one.baseline
                log.warning("%s has turned: %.0f%% negative, from %.0f%%", subject.name, *shares)
            else:
                log.warning("%s has surged: %d posts, where %.0f were expected", subject.name, one.posts, one.expected)


def _counts(tallies: Iterable[Tally]) -> Counts:
    by_minute: Counter[int] = Counter()
    for one in tallies:
        by_minute[one.start] += one.posts
    minutes, posts = np.array(sorted((+by_minute).items()), np.int64).reshape(-1, 2).T
    return Counts(minutes, posts)


def _turns(tallies: Iterable[Tally], since: int) -> list[Turn]:
    """It compares only labels of one frozen model, so no correction, head or upgrade can look like a turn."""
    counts: dict[str, dict[int, list[int]]] = defaultdict(dict)  # by model and minute: negative posts, and all
    for one in tallies:
        base_model, base_label = one.group
        if base_label != SKIPPED and one.posts > 0:
            minute = counts[base_model].setdefault(one.start, [0, 0])
            minute[0] += one.posts if base_label == NEGATIVE else 0
            minute[1] += one.posts
    found = []
    for by_minute in counts.values():
        minutes = sorted(by_minute)
        negatives, totals = np.array([by_minute[minute] for minute in minutes]).T
        found += find_turns(np.array(minutes), negatives, totals, since)
    return found
