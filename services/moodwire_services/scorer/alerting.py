"""Watching each watch term for a turn, and telling the webhook."""

import logging

import numpy as np

from moodwire.posts.times import MINUTE, SECOND, now
from moodwire.posts.labels import NEGATIVE
from moodwire.alerts.turns import BASELINE, WINDOWS, find_turns
from moodwire_services.errors import Unavailable
from moodwire_services.replica import Replica
from moodwire_services.store import alerts
from moodwire_services.store.selection import Selection
from moodwire_services.store.tables import SKIPPED
from moodwire_services.store.tallies import tally
from moodwire_services.store.views import alert_view

log = logging.getLogger(__name__)

_CHECK_SECONDS = 3.0
_CLOCK_SLACK = 10 * SECOND
_REACH = BASELINE + max(WINDOWS)  # how far from a changed minute a test can be affected
_RETRY_AFTER = 30 * SECOND


class Alerting:
    def __init__(self, replica: Replica, webhook: str | None) -> None:
        self._replica, self._database, self._webhook = replica, replica.database, webhook
        self._checked_at = now() - 5 * MINUTE

    def check(self) -> float:
        names = {term.name.casefold(): term.name for term in self._replica.analyzer.featurizer.watchlist.terms}
        started = now()
        changed = alerts.changed_minutes(self._database, list(names), self._checked_at - _CLOCK_SLACK) if names else {}
        for topic, (first, last) in changed.items():
            # Reposts are left out: one post going round is not many people turning.
            tallies = tally(self._database, Selection(first - _REACH, last + _REACH, topic, repost=False), MINUTE)
            counted = np.array([(t.start, t.label, t.posts) for t in tallies if t.label != SKIPPED], np.int64).reshape(
                -1, 3
            )
            minutes, places = np.unique(counted[:, 0], return_inverse=True)
            totals = np.bincount(places, counted[:, 2]).astype(np.int64)
            negatives = np.bincount(places, counted[:, 2] * (counted[:, 1] == NEGATIVE)).astype(np.int64)
            for turn in find_turns(minutes, negatives, totals, first):
                if alerts.raise_alert(self._database, names[topic], turn, deliver=bool(self._webhook)):
                    log.warning(
                        "%s has turned: %.0f%% negative, from %.0f%%",
                        names[topic],
                        100 * turn.share,
                        100 * turn.baseline,
                    )
        self._checked_at = started
        return _CHECK_SECONDS

    def deliver(self) -> float:
        import httpx  # only those who have a webhook pay for the import

        if not self._webhook or not (row := alerts.claim_delivery(self._database, _RETRY_AFTER)):
            return 1.0
        alert = alert_view(self._database, row)
        # Chat webhooks show `text`. It holds no post, whose mentions and links they would act on.
        share, baseline = alert["negative_share"], alert["baseline_share"]
        text = f"{alert['topic']}: {share:.0%} of posts are negative, up from {baseline:.0%}"
        try:
            status = httpx.post(self._webhook, json={"text": text, **alert}, timeout=10).status_code
        except httpx.HTTPError as error:  # its message may hold the URL, which is often a secret
            raise Unavailable(f"the webhook failed: {type(error).__name__}") from None
        if status >= 300:
            raise Unavailable(f"the webhook answered {status}")
        alerts.mark_delivered(self._database, row.id)
        return 0
