"""The four ways to run: everything in one process, or one of three services. They share every part."""

import logging
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial

from fastapi import FastAPI

from moodwire.errors import InvalidInput
from moodwire.features.watch import Watchlist, WatchTerm
from moodwire.posts.records import RecordReader
from moodwire.posts.times import parse_duration
from moodwire.sentiment.model import Model
from moodwire_services import metrics
from moodwire_services.demo.story import Story
from moodwire_services.errors import patiently
from moodwire_services.featurizer import service as featurizer
from moodwire_services.gateway.service import add_gateway
from moodwire_services.kafka.cluster import Cluster
from moodwire_services.kafka.producing import Producer
from moodwire_services.logs import configure_logs
from moodwire_services.replica import Replica
from moodwire_services.scorer import service as scorer
from moodwire_services.settings import KafkaSettings, ServiceSettings, StoreSettings
from moodwire_services.stages import ingest
from moodwire_services.store.database import Database
from moodwire_services.store.retention import Retention
from moodwire_services.store.watch import save_term
from moodwire_services.web import server
from moodwire_services.web.app import base_app
from moodwire_services.workers import Workers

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
    producer: Producer | None
    address: str


@contextmanager
def running(
    role: str, settings: ServiceSettings, store: StoreSettings, kafka: KafkaSettings, reader: RecordReader
) -> Iterator[Process]:
    """Gives a process to add parts to, then runs it until a signal."""
    configure_logs()
    retention = Retention(
        parse_duration(store.keep_posts, "--keep-posts"),
        store.max_posts,
        parse_duration(store.keep_history, "--keep-history"),
    )
    if settings.webhook and not settings.webhook.startswith(("http://", "https://")):
        raise InvalidInput("--webhook must be an http:// or https:// URL")
    # A person who starts `serve` wants to hear of a wrong address; a replica should outwait a restart.
    patience = 0 if role == "serve" else _REPLICA_PATIENCE
    cluster = Cluster(kafka, patience) if kafka.kafka or role != "serve" else None
    with ExitStack() as stack:
        listener = stack.enter_context(server.listen(settings))
        model = Model.load(settings.model)
        database = stack.enter_context(
            closing(patiently(partial(Database.open, store.database, store.data_dir), patience))
        )
        for term in Watchlist(map(WatchTerm.parse, settings.watch or ()), model.lexicon).terms:
            save_term(database, term)
        replica, workers = Replica(database, model, scores=role != "featurizer"), Workers()
        threading.Thread(target=model.lexicon.compile, daemon=True).start()
        workers.add("reading the store", replica.refresh)
        producer = stack.enter_context(closing(Producer(cluster))) if cluster else None
        app, address = base_app(settings, replica, workers), server.address_of(listener)
        yield Process(settings, retention, reader, replica, workers, app, producer, address)
        log.info("%s is listening on %s", role, address)
        server.run(app, listener, workers)
        log.info("%s has stopped", role)


def add_everything(p: Process) -> None:
    if producer := p.producer:
        producer.cluster.ensure(producer.cluster.scored)
        featurizer.consume_posts(
            p.replica,
            p.workers,
            producer,
            p.reader,
            lambda batches: scorer.score_and_deliver(p.replica, producer, (batch for _, batch in batches)),
        )
        scorer.consume_feedback(p.replica, p.workers, producer)
    featurizer.learn_topics(p.replica, p.workers, None)
    scorer.keep_house(p.replica, p.workers, p.retention, p.settings.webhook, None)
    add_gateway_service(p)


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


def add_featurizer_service(p: Process) -> None:
    producer = _producer(p)
    featurizer.consume_posts(
        p.replica, p.workers, producer, p.reader, featurizer.to_features_topic(p.replica, producer)
    )
    featurizer.learn_topics(p.replica, p.workers, producer)


def add_scorer_service(p: Process) -> None:
    scorer.consume_features(p.replica, p.workers, _producer(p))
    token = scorer.consume_feedback(p.replica, p.workers, _producer(p))
    scorer.keep_house(p.replica, p.workers, p.retention, p.settings.webhook, token)


def add_gateway_service(p: Process) -> None:
    """With a broker, posts that come by REST join the stream there, so that they too reach `scored`."""
    if producer := p.producer:
        producer.cluster.ensure(producer.cluster.tweets)
        p.workers.add("reaching Kafka", partial(producer.cluster.check, producer.cluster.tweets))
    inlet = partial(producer.publish, producer.cluster.tweets) if producer else partial(ingest, p.replica)
    add_gateway(p.app, p.replica, p.workers, p.reader, inlet)


def _producer(p: Process) -> Producer:
    if p.producer is None:
        raise InvalidInput("this command needs --kafka HOST:PORT")
    return p.producer
