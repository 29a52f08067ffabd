"""The one head learner. It follows the feedback log, and numbers each snapshot by its place there."""

import logging
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from moodwire.learning.labels import Label
from moodwire_services.replica import Replica
from moodwire_services.store import feedback, snapshots
from moodwire_services.workers import WARM_UP_AFTER

if TYPE_CHECKING:
    from moodwire.learning.learner import HeadLearner

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.1
_LABELS_A_STEP = 500


class HeadLearning:
    """A new learner replays the log from its start, so no optimiser state is ever stored."""

    def __init__(self, replica: Replica, is_learner: Callable[[], bool]) -> None:
        self._replica, self._is_learner = replica, is_learner
        self._learner: HeadLearner | None = None
        self._warm_at = time.monotonic() + WARM_UP_AFTER
        self._reached = 0  # in the log
        self._withdrawals_known = 0

    def step(self) -> float:
        database = self._replica.database
        if not self._is_learner():
            return _POLL_SECONDS
        newest = database.counter(feedback.LOG)
        is_early = self._replica.head_number == newest and time.monotonic() < self._warm_at
        if is_early or (self._learner and self._reached == newest):
            return _POLL_SECONDS
        # Taken out while it works, so that a failure cannot leave it half-way through a step.
        learner, self._learner = self._learner, None
        if learner is None or feedback.has_withdrawal_after(database, self._withdrawals_known):
            learner, self._reached = self._new_learner(), 0
        self._withdrawals_known = newest
        rows = feedback.standing_labels(database, self._reached, _LABELS_A_STEP, newest)
        learner.learn([Label(row.id, row.text, row.topic, row.label) for row in rows])
        self._reached = rows[-1].seq if len(rows) == _LABELS_A_STEP else newest
        if self._reached == newest > self._replica.head_number:
            self._publish(learner)
        self._learner = learner
        return 0

    def _new_learner(self) -> "HeadLearner":
        from moodwire.learning.learner import HeadLearner  # numba is slow to import

        return HeadLearner(self._replica.model)

    def _publish(self, learner: "HeadLearner") -> None:
        head, name = learner.head(), snapshots.head_name(self._replica.model.fingerprint)
        content = head.to_bytes()
        with self._replica.database.writing() as connection:
            snapshots.put_snapshot(connection, name, self._reached, content)
        if head.progress.held_back and not self._replica.progress.held_back:
            log.warning("the latest labels are held back: they would harm the head. See GET /v1/model")
        self._replica.refresh()
