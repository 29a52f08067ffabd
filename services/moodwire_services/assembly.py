"""A running process, and the parts of it that need no broker. `kafka_assembly` has the rest."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial

from fastapi import FastAPI

from moodwire.errors import InvalidInput
from moodwire.watch.terms import WatchTerm
from moodwire.watch.watchlist import Watchlist
from moodwire.posts.records import RecordReader
from moodwire.posts.times import parse_duration
from moodwire.models.interface import Model
from moodwire_services import metrics
from moodwire_services.demo.story import Story
from moodwire_services.errors import patiently
from moodwire_services.featurizer.topic_learning import TopicLearning
from moodwire_services.gateway.posts import Inlet
from moodwire_services.gateway.service import add_gateway
from moodwire_services.logs import configure_logs
from moodwire_services.memory import keep_memory_low
from moodwire_services.replica import Replica
from moodwire_services.scorer.housekeeping import keep_house
from moodwire_services.settings import ServiceSettings, StoreSettings
from moodwire_services.stages import ingest
from moodwire_services.store.database import Database
from moodwire_services.store.retention import Retention
from moodwire_services.store.watch import save_term, saved_terms
from moodwire_services.web import server
from moodwire_services.web.app import base_app
from moodwire_services.workers import WARM_UP_AFTER, Workers

log = logging.getLogger(__name__)

_REPLICA_PATIENCE = 120  # seconds


@dataclass
class Process:
    settings: ServiceSettings
    retention: Retention
    reader: RecordReader
    replica: Replica
    workers: Workers
    app: FastAPI
    patience: float  # seconds to wait, while starting, for a store or broker that is down
    closing: ExitStack
    address: str


@contextmanager
def running(role: str, settings: ServiceSettings, store: StoreSettings, reader: RecordReader) -> Iterator[Process]:
    """Gives a process to add parts to, then runs it until a signal."""
    configure_logs()
    keep_memory_low(workers := Workers())
    retention = Retention(
        parse_duration(store.keep_posts, "--keep-posts"),
        store.max_posts,
        parse_duration(store.keep_history, "--keep-history"),
    )
    if settings.webhook and not settings.webhook.startswith(("http://", "https://")):
        raise InvalidInput("--webhook must be an http:// or https:// URL")
    # A person who starts `serve` wants to hear of a wrong address; a replica should outwait a restart.
    patience = 0 if role == "serve" else _REPLICA_PATIENCE
    with ExitStack() as stack:
        listener = stack.enter_context(server.listen(settings))
        model = Model.load(settings.model)
        database = stack.enter_context(
            closing(patiently(partial(Database.open, store.database, store.data_dir), patience))
        )
        saved = {one.term.name.casefold() for one in saved_terms(database)}
        for term in Watchlist(map(WatchTerm.parse, settings.watch or ()), model.lexicon).terms:
            if term.spellings or term.exclude or term.name.casefold() not in saved:  # a bare name keeps later edits
                save_term(database, term)
        replica = Replica(database, model, scores=role != "featurizer")
        compiling = threading.Timer(WARM_UP_AFTER, replica.analyzer.warm_up)
        compiling.daemon = True
        workers.add("reading the store", replica.refresh)
        app, address = base_app(settings, replica, workers), server.address_of(listener)
        yield Process(settings, retention, reader, replica, workers, app, patience, stack, address)
        log.info("%s is listening on %s", role, address)
        compiling.start()
        server.run(app, listener, workers)
        log.info("%s has stopped", role)


def add_topic_learning(p: Process, is_learner: Callable[[], bool] = lambda: True) -> None:
    p.workers.add("learning topics", TopicLearning(p.replica, is_learner).step, vital=False)


def add_housekeeping(p: Process, is_learner: Callable[[], bool] = lambda: True) -> None:
    keep_house(p.replica, p.workers, p.retention, p.settings.webhook, is_learner)


def add_routes(p: Process, inlet: Inlet | None = None) -> None:
    add_gateway(p.app, p.replica, p.workers, p.reader, inlet or partial(ingest, p.replica))


def add_demo(p: Process) -> None:
    story = Story()
    for term in story.watch_terms:
        save_term(p.replica.database, term)
    p.replica.refresh()

    def feed() -> float:
        posts = story.due()
        ingest(p.replica, posts)
        metrics.POSTS_IN.labels("demo").inc(len(posts))
        return 0.25

    p.workers.add("feeding the demo", feed)
