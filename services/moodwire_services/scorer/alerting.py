"""Watching each watch term for a turn."""

import logging
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from moodwire.alerts.kinds import AlertKind
from moodwire.alerts.turns import BASELINE, COOL_DOWN, WINDOWS, Turn, find_turns
from moodwire.posts.labels import NEGATIVE
from moodwire.posts.times import MINUTE, SECOND, now
from moodwire.watch.terms import WatchTerm
from moodwire_services.store import alerts, periods, watch
from moodwire_services.store.database import Database
from moodwire_services.store.dimensions import SKIPPED
from moodwire_services.store.selection import Selection
from moodwire_services.store.tallies import Grid, tally

log = logging.getLogger(__name__)

_CHECK_SECONDS = 3.0
_CLOCK_SLACK = 10 * SECOND
_REACH = BASELINE + max(WINDOWS)  # how far from a changed minute a test can be affected


class Alerting:
    """It compares only labels of one frozen model, so no correction, head or upgrade can look like a turn."""

    def __init__(self, database: Database, delivered_kinds: Collection[AlertKind] = ()) -> None:
        self._database = database
        self._delivered_kinds = delivered_kinds
        self._checked_at = now() - 5 * MINUTE

    def check(self) -> float:
        started = now()
        if changed := periods.with_arrivals(self._database, self._checked_at - _CLOCK_SLACK):
            for saved in watch.saved_terms(self._database):
                if saved.unfilled_to is None:  # half a term's posts could show any turn
                    self._raise(saved.term, self._turns(saved.term, *changed))
        self._checked_at = started
        return _CHECK_SECONDS

    def review(self, term: WatchTerm) -> None:
        """Brings a term's alerts into line with its new definition, wherever their posts are retained."""
        turns = [turn for turn in self._turns(term, 0, now()) if self._is_retained(turn.since, turn.lasted_until)]
        for row in alerts.find_alerts(self._database, Selection(topic=term.key), [AlertKind.MOOD]):
            if self._is_retained(row.since, row.until):
                near = (turn for turn in turns if turn.since < row.until + COOL_DOWN and turn.lasted_until > row.since)
                turn = next(near, None)
                alerts.restate_alert(self._database, row.id, alerts.Subject(AlertKind.MOOD, term.name), turn)
                turns = [other for other in turns if other is not turn]
        self._raise(term, turns)

    def _is_retained(self, since: int, until: int) -> bool:
        return periods.expired_until(self._database, since, until) is None

    def _turns(self, term: WatchTerm, since: int, until: int) -> list[Turn]:
        # Reposts are left out: one post going round is not many people turning.
        selection = Selection(since - _REACH, until + _REACH, term.key).originals()
        counts: dict[str, dict[int, list[int]]] = defaultdict(dict)  # by model and minute: negative posts, and all
        for one in tally(self._database, selection, Grid(MINUTE), ("base_model", "base_label")):
            base_model, base_label = one.group
            if base_label != SKIPPED and one.posts > 0:
                minute = counts[base_model].setdefault(one.start, [0, 0])
                minute[0] += one.posts if base_label == NEGATIVE else 0
                minute[1] += one.posts
        turns = []
        for by_minute in counts.values():
            minutes = sorted(by_minute)
            negatives, totals = np.array([by_minute[minute] for minute in minutes]).T
            turns += find_turns(np.array(minutes), negatives, totals, since)
        return turns

    def _raise(self, term: WatchTerm, turns: list[Turn]) -> None:
        for turn in turns:
            if alerts.raise_alert(
                self._database,
                alerts.Subject(AlertKind.MOOD, term.name),
                turn,
                deliver=AlertKind.MOOD in self._delivered_kinds,
            ):
                log.warning(
                    "%s has turned: %.0f%% negative, from %.0f%%", term.name, 100 * turn.share, 100 * turn.baseline
                )
