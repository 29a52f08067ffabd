"""Building a process from its parts. Nothing else knows more than one service."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property, partial

from fastapi import FastAPI

from moodwire.alerts.kinds import AlertKind, parse_kinds
from moodwire.analyzer import Analyzer
from moodwire.copies.window import CopyFinder
from moodwire.errors import InvalidInput
from moodwire.kernels import compiling
from moodwire.models.router import Router
from moodwire.posts.records import RecordReader
from moodwire.posts.times import parse_duration
from moodwire.watch.terms import WatchTerm
from moodwire.watch.watchlist import Watchlist
from moodwire_services.demo.story import Story
from moodwire_services.errors import retry
from moodwire_services.featurizer.topic_learning import TopicLearning
from moodwire_services.gateway import (
    exports,
    feedback,
    insights,
    intake,
    mutes,
    posts,
    scoring,
    similar,
    stream,
    terms,
    topics,
    watch,
)
from moodwire_services.gateway.service import add_routers
from moodwire_services.runtime.logs import configure_logs
from moodwire_services.runtime.memory import keep_memory_low
from moodwire_services.runtime.metrics import Metrics
from moodwire_services.runtime.settings import ServiceSettings, StoreSettings
from moodwire_services.runtime.workers import WARM_UP_AFTER, Step, Workers
from moodwire_services.scorer.alerting import Alerting
from moodwire_services.scorer.chores import Expiry, FillingIn, Indexing, SpellingWarnings
from moodwire_services.scorer.head_learning import HeadLearning
from moodwire_services.scorer.webhook import Webhook
from moodwire_services.store.database import Database
from moodwire_services.store.retention import Retention
from moodwire_services.store.watch import save_term, saved_terms
from moodwire_services.stream.followers import HeadFollower, TopicFollower, WatchFollower
from moodwire_services.stream.labelling import LabelReader
from moodwire_services.stream.pipeline import FeatureStage, Pipeline, base_model_of
from moodwire_services.stream.rescoring import Rescorer
from moodwire_services.web import server
from moodwire_services.web.app import base_app

log = logging.getLogger(__name__)

_REPLICA_PATIENCE = 120  # seconds
_REFRESH_SECONDS = 0.2


class Parts:
    """The objects that a process's services share. Only assembly holds this; each part is handed what it uses."""

    def __init__(self, database: Database, router: Router) -> None:
        self.database = database
        self.router = router
        self.metrics = Metrics()
        self.analyzer = Analyzer(router)
        featurizer, scorer = self.analyzer.featurizer, self.analyzer.scorer
        self.watch = WatchFollower(database, featurizer, self.metrics)
        self.topics = TopicFollower(database, featurizer, router.first.lexicon, self.metrics)
        self.heads = HeadFollower(database, scorer, router, self.metrics)
        self.feature_stage = FeatureStage(featurizer, self.metrics)
        self.pipeline = Pipeline(database, self.feature_stage, scorer, base_model_of(router), self.watch, self.metrics)
        self.label_reader = LabelReader(database, {name for card in router.cards for name in card.classes})

    @cached_property
    def rescorer(self) -> Rescorer:
        return Rescorer(self.database, self.router, self.analyzer.featurizer, self.analyzer.scorer, self.watch)

    def head_learning(self, is_learner: Callable[[], bool] = lambda: True) -> HeadLearning:
        return HeadLearning(self.database, self.router, self.heads, is_learner)

    def refresh(self) -> float:
        for follower in (self.watch, self.topics, self.heads):
            follower.refresh()
        return _REFRESH_SECONDS

    def warm_up(self) -> None:
        self.analyzer.warm_up()
        with compiling():
            CopyFinder()(["ready"])


class Process:
    """A service that is being put together. `kafka_assembly` has the parts that need a broker."""

    def __init__(
        self, role: str, settings: ServiceSettings, store: StoreSettings, router: Router, resources: ExitStack
    ) -> None:
        self._settings = settings
        self._retention = _retention(store)
        if settings.webhook and not settings.webhook.startswith(("http://", "https://")):
            raise InvalidInput("--webhook must be an http:// or https:// URL")
        webhook_kinds = parse_kinds(settings.webhook_kinds, "--webhook-kinds")
        self._delivered_kinds = webhook_kinds if settings.webhook else frozenset()
        self.resources = resources
        self.workers = Workers()
        keep_memory_low(self.workers)
        # A person who starts `serve` wants to hear of a wrong address; a replica should outwait a restart.
        self.patience = 0 if role == "serve" else _REPLICA_PATIENCE
        self.listener = resources.enter_context(server.listen(settings))
        self.address = server.address_of(self.listener)

        database = retry(partial(Database.open, store.database, store.data_dir), self.patience)
        resources.enter_context(closing(database))
        _save_flagged_terms(database, settings.watch or [])
        self.parts = Parts(database, router)
        self.workers.add("reading the store", self.parts.refresh)
        self._needs_heads = role != "featurizer"
        self.app: FastAPI = base_app(settings, self.parts.metrics, self.workers, self.has_its_heads)

    def has_its_heads(self) -> bool:
        return self.parts.heads.caught_up or not self._needs_heads

    def add_topic_learning(self, is_learner: Callable[[], bool] = lambda: True) -> None:
        parts = self.parts
        deliver = AlertKind.TOPIC in self._delivered_kinds
        learning = TopicLearning(parts.database, parts.router, parts.topics, parts.metrics, is_learner, deliver=deliver)
        self.workers.add("learning topics", learning.step, vital=False)

    def add_chores(self, is_learner: Callable[[], bool] = lambda: True) -> None:
        """In a cluster, only the replica that is the learner does any of them."""
        database, webhook = self.parts.database, self._settings.webhook
        self.workers.add("learning from feedback", self.parts.head_learning(is_learner).step)
        alerting = Alerting(database, self._delivered_kinds)
        expiry = Expiry(database, self._retention)
        chores = {
            "checking for alerts": alerting.check,
            "filling in watch terms": FillingIn(database, self.parts.rescorer, alerting).step,
            "looking for missed spellings": SpellingWarnings(database).step,
            "indexing posts": Indexing(database).step,
            "expiring posts": expiry.expire_posts,
            "expiring history": expiry.expire_history,
        }
        if webhook:
            chores["calling the webhook"] = Webhook(database, webhook).deliver
        for name, chore in chores.items():
            self.add_chore(name, chore, is_learner)

    def add_chore(self, name: str, chore: Step, is_learner: Callable[[], bool]) -> None:
        self.workers.add(name, lambda: chore() if is_learner() else 1.0, vital=False)

    def add_gateway(self, reader: RecordReader, inlet: intake.Inlet | None = None) -> None:
        parts = self.parts
        database = parts.database
        hot_router = scoring.routes(parts.analyzer, reader)
        routers = [
            intake.routes(database, reader, inlet or parts.pipeline.ingest, parts.metrics),
            exports.routes(database),
            similar.routes(database, parts.router),  # before the route whose id may hold a slash
            posts.routes(database),
            stream.routes(database, self.workers.stopping),
            insights.routes(database),
            terms.routes(database, parts.router),
            topics.routes(database, parts.router),
            watch.routes(database, parts.rescorer, parts.watch),
            mutes.routes(database),
            feedback.routes(database, parts.label_reader),
            feedback.model_routes(database, parts.router.cards, parts.analyzer.scorer, parts.heads, parts.topics),
        ]
        add_routers(self.app, hot_router, routers)

    def add_demo(self) -> None:
        parts, story = self.parts, Story()
        for term in story.watch_terms:
            save_term(parts.database, term)

        def feed() -> float:
            due = story.due()
            parts.pipeline.ingest(due)
            parts.metrics.posts_in.labels("demo").inc(len(due))
            return 0.25

        self.workers.add("feeding the demo", feed)


@contextmanager
def running(role: str, settings: ServiceSettings, store: StoreSettings) -> Iterator[Process]:
    """Gives a process to add parts to, then runs it until a signal."""
    configure_logs()
    with ExitStack() as resources:
        process = Process(role, settings, store, Router.open(settings.model or (), settings.effort), resources)
        yield process
        log.info("%s is listening on %s", role, process.address)
        warming_up = threading.Timer(WARM_UP_AFTER, process.parts.warm_up)
        warming_up.daemon = True
        warming_up.start()
        server.run(process.app, process.listener, process.workers)
        log.info("%s has stopped", role)


def _retention(store: StoreSettings) -> Retention:
    post_age = parse_duration(store.keep_posts, "--keep-posts")
    return Retention(post_age, store.max_posts, parse_duration(store.keep_history, "--keep-history"))


def _save_flagged_terms(database: Database, written: list[str]) -> None:
    saved_keys = {saved.term.key for saved in saved_terms(database)}
    for term in Watchlist(map(WatchTerm.parse, written)).terms:
        is_bare_name = not term.spellings and not term.exclude
        if not is_bare_name or term.key not in saved_keys:  # a bare name keeps later edits to its term
            save_term(database, term)
