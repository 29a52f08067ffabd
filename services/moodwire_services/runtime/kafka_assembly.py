"""Joining a process to Kafka, as one of the three services or as all of them."""

from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

from moodwire.posts.post import Event
from moodwire.posts.records import RecordReader
from moodwire_services.featurizer.forwarding import FeatureForwarder
from moodwire_services.featurizer.reading import RunReader
from moodwire_services.kafka.cluster import Cluster
from moodwire_services.kafka.consuming import Consumer, Run
from moodwire_services.kafka.dead_letters import DeadLetters
from moodwire_services.kafka.producing import Producer
from moodwire_services.runtime.assembly import Process
from moodwire_services.runtime.settings import KafkaSettings
from moodwire_services.scorer.delivering import ResultDelivery
from moodwire_services.scorer.feedback_reading import FeedbackHandler
from moodwire_services.store.identity import Fate, Receipt, foresee

_FEATURE_RECORDS_A_POLL = 6


class KafkaRoles:
    def __init__(self, process: Process, settings: KafkaSettings) -> None:
        self._process = process
        self._parts = process.parts
        self._cluster = cluster = Cluster(settings, process.patience)
        self._producer = process.resources.enter_context(closing(Producer(cluster)))
        metrics = self._parts.metrics
        self._dead_letters = DeadLetters(self._producer, cluster.dead_letter, settings.kafka_record_bytes, metrics)
        self._consumer = partial(Consumer, cluster, process.workers, metrics)

    def add_all_three(self, reader: RecordReader) -> None:
        read_run, delivery = self._run_reader(reader), self._result_delivery()
        self._consume_posts(lambda runs: delivery.score_and_deliver(map(read_run, runs)))
        self._consume_feedback()
        self._process.add_chore("announcing changes", delivery.announce_changes, lambda: True)
        self._process.add_gateway(reader, self._publish)

    def add_featurizer(self, reader: RecordReader) -> None:
        cluster = self._cluster
        cluster.ensure(cluster.features, cluster.learner)
        read_run = self._run_reader(reader)
        self._consume_posts(FeatureForwarder(cluster, self._producer, read_run, self._parts.feature_stage))
        # The learner is whichever replica Kafka gives the one partition of an empty topic.
        token = self._consumer("topic-learner", [cluster.learner], lambda runs: None)
        self._process.add_topic_learning(lambda: token.has_partitions)

    def add_scorer(self) -> None:
        cluster, delivery = self._cluster, self._result_delivery()
        cluster.ensure(cluster.features)
        may_start = self._process.has_its_heads
        self._consumer("scorer", [cluster.features], delivery.handle_features, _FEATURE_RECORDS_A_POLL, may_start)
        token = self._consume_feedback()
        self._process.add_chores(lambda: token.has_partitions)
        self._process.add_chore("announcing changes", delivery.announce_changes, lambda: token.has_partitions)

    def add_gateway(self, reader: RecordReader) -> None:
        cluster = self._cluster
        cluster.ensure(cluster.tweets)
        self._process.workers.add("reaching Kafka", partial(cluster.check, cluster.tweets))
        self._process.add_gateway(reader, self._publish)

    def _publish(self, events: Sequence[Event]) -> list[Receipt]:
        """Posts that come by REST join the stream in Kafka, so that they too reach `scored`."""
        receipts = foresee(self._parts.database, events)
        accepted = [event for event, receipt in zip(events, receipts, strict=True) if receipt.fate is not Fate.CONFLICT]
        self._producer.publish(self._cluster.tweets, accepted)
        return receipts

    def _run_reader(self, reader: RecordReader) -> RunReader:
        return RunReader(reader, self._dead_letters, self._parts.metrics, self._cluster.settings.schema_registry)

    def _result_delivery(self) -> ResultDelivery:
        cluster, parts = self._cluster, self._parts
        cluster.ensure(cluster.scored, cluster.dead_letter)
        return ResultDelivery(parts.database, parts.pipeline, self._producer, cluster.scored, self._dead_letters)

    def _consume_posts(self, handle: Callable[[Sequence[Run]], None]) -> None:
        cluster = self._cluster
        topics = list(dict.fromkeys([cluster.input, cluster.tweets]))
        cluster.ensure(*topics, cluster.dead_letter)
        consumer = self._consumer("featurizer", topics, handle, may_start=self._process.has_its_heads)
        consumer.start_from(cluster.settings.start_from, cluster.input)

    def _consume_feedback(self) -> Consumer:
        """The group is the models' own, so that in a rolling upgrade both versions have a learner."""
        cluster, parts = self._cluster, self._parts
        cluster.ensure(cluster.feedback, cluster.dead_letter)
        handle = FeedbackHandler(parts.database, parts.label_reader, self._dead_letters)
        return self._consumer(f"feedback.{parts.router.fingerprint}", [cluster.feedback], handle)
