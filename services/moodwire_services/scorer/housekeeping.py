"""The scorer's work beside the stream: learning, alerts, filling in and expiry."""

from collections.abc import Callable
from functools import partial

from moodwire.posts.times import now
from moodwire_services.replica import Replica
from moodwire_services.rescoring import fill_in_step
from moodwire_services.scorer.alerting import Alerting
from moodwire_services.scorer.head_learning import HeadLearning
from moodwire_services.store.retention import Retention, expire_history, expire_posts
from moodwire_services.workers import Workers


def keep_house(
    replica: Replica, workers: Workers, retention: Retention, webhook: str | None, is_learner: Callable[[], bool]
) -> None:
    """In a cluster, only the replica that is the learner does any of it."""
    workers.add("learning from feedback", HeadLearning(replica, is_learner).step)
    alerting, database = Alerting(replica, webhook), replica.database
    chores = {
        "checking for turns": alerting.check,
        "filling in watch terms": lambda: fill_in_step(replica),
        "expiring posts": lambda: 0.02 if expire_posts(database, retention, now()) else 2.0,
        "expiring history": lambda: 0.2 if expire_history(database, retention, now()) else 600.0,
        **({"calling the webhook": alerting.deliver} if webhook else {}),
    }
    for name, chore in chores.items():
        workers.add(name, partial(lambda chore: chore() if is_learner() else 1.0, chore), vital=False)
