"""The brokers: how to reach them, and moodwire's topics on them."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicCollection
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic

from moodwire.errors import InvalidInput
from moodwire_services.errors import Unavailable, retry
from moodwire_services.runtime.settings import KafkaSettings

_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
_GUARANTEES = ("group.id", "enable.auto.commit", "enable.auto.offset.store", "acks", "request.required.acks")
_CHECK_SECONDS = 2.0
_REQUEST_SECONDS = 5
# The second is how a producer hears that it may write nowhere.
_DENIALS = (KafkaError.TOPIC_AUTHORIZATION_FAILED, KafkaError.CLUSTER_AUTHORIZATION_FAILED)


class Cluster:
    def __init__(self, settings: KafkaSettings, patience: float = 0) -> None:
        """`patience` is how many seconds setting up may wait for brokers that are down."""
        self.patience = patience
        if not settings.kafka:
            raise InvalidInput("this command needs --kafka HOST:PORT")
        self.settings, prefix = settings, settings.kafka_prefix
        self.tweets = f"{prefix}tweets"
        self.input = settings.input_topic or self.tweets
        self.scored = settings.scored_topic or f"{prefix}scored"
        self.feedback = settings.feedback_topic or f"{prefix}feedback"
        self.dead_letter = settings.dead_letter_topic or f"{prefix}dead-letter"
        self.features = settings.features_topic or f"{prefix}features"
        self.learner = settings.learner_topic or f"{prefix}topic-learner"
        self.topic_ids: dict[str, str] = {}
        self.partition_counts: dict[str, int] = {}
        self.client_options = _client_options(settings)
        self.user_options = _user_options(settings)  # these go over any others
        self._connection_failure: str | None = None
        options: dict[str, Any] = {**self.client_options, **self.user_options, "error_cb": self._note_failure}
        try:
            self._admin = AdminClient(options)
        except KafkaException as error:
            raise InvalidInput(f"the Kafka settings cannot be used: {error.args[0].str()}") from None

    def group(self, name: str) -> str:
        return self.settings.kafka_prefix + name

    def ensure(self, *topics: str) -> None:
        """For setting up: waits for brokers that are down."""
        retry(lambda: self.look_up(topics), self.patience)

    def look_up(self, topics: Sequence[str]) -> None:
        """Creates those that are missing. One that exists needs no right to create."""
        for topic in topics:
            found = self._describe(topic) or self._create(topic)
            self.topic_ids[topic] = f"{found.topic_id.get_most_significant_bits() % 2**64:016x}"[:8]
            self.partition_counts[topic] = len(found.partitions)
        if self.partition_counts.get(self.feedback, 1) != 1:
            raise InvalidInput(f"the topic {self.feedback} must have one partition, so that labels keep their order")

    def check(self, topic: str) -> float:
        """For a service that only produces, and would otherwise learn of a lost broker from a user's request."""
        self._describe(topic)
        return _CHECK_SECONDS

    @contextmanager
    def reporting(self, right: str, topics: Sequence[str], group: str | None = None) -> Iterator[None]:
        """Says what went wrong in terms that an operator can act on."""
        try:
            yield
        except KafkaException as error:
            cause = error.args[0]
            if cause.code() in _DENIALS:
                raise Unavailable(f"Kafka denied {right} on the topic {' or '.join(topics)}") from error
            if cause.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
                raise Unavailable(f"Kafka denied Read on the group {group}") from error
            raise Unavailable(f"Kafka at {self.settings.kafka} failed: {cause.str()}") from error

    def _describe(self, topic: str) -> Any:
        with self.reporting("Describe", [topic]):
            asked = self._admin.describe_topics(TopicCollection([topic]), request_timeout=_REQUEST_SECONDS)
            error, self._connection_failure = asked[topic].exception(), None
            self._admin.poll(0)
            if error and error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
                return None
            if error and self._connection_failure:  # a refused login or certificate ends as a mere timeout
                raise Unavailable(f"Kafka at {self.settings.kafka} failed: {self._connection_failure}")
            return asked[topic].result()

    def _create(self, topic: str) -> Any:
        partitions = 1 if topic in (self.feedback, self.learner) else self.settings.kafka_partitions
        with self.reporting("Create", [topic]):
            asked = self._admin.create_topics([NewTopic(topic, partitions)], request_timeout=2 * _REQUEST_SECONDS)
            error = asked[topic].exception()
            if error and error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:  # another replica was quicker
                raise error
        deadline = time.monotonic() + _REQUEST_SECONDS
        while not (found := self._describe(topic)):
            if time.monotonic() > deadline:
                raise Unavailable(f"Kafka has made the topic {topic}, but does not list it yet")
            time.sleep(0.02)
        return found

    def _note_failure(self, error: KafkaError) -> None:
        if error.code() != KafkaError._ALL_BROKERS_DOWN:
            self._connection_failure = error.str()


def _user_options(settings: KafkaSettings) -> dict[str, Any]:
    options = {}
    for written in settings.kafka_option or ():
        key, equals, value = written.partition("=")
        if not equals:
            raise InvalidInput("--kafka-option must look like KEY=VALUE")
        if key.strip() in _GUARANTEES:
            raise InvalidInput(f"--kafka-option cannot set {key}: that no post is lost depends on it")
        options[key.strip()] = value
    return options


def _client_options(settings: KafkaSettings) -> dict[str, Any]:
    protocol = settings.kafka_protocol.upper()
    if protocol not in _PROTOCOLS:
        raise InvalidInput(f"--kafka-protocol must be one of {', '.join(_PROTOCOLS)}")
    options: dict[str, Any] = {
        "bootstrap.servers": settings.kafka,
        "client.id": "moodwire",
        "security.protocol": protocol,
        "allow.auto.create.topics": False,
        "reconnect.backoff.max.ms": 1_000,
        "topic.metadata.refresh.interval.ms": 5_000,  # to find a topic that has grown, or been made anew
        "enable.metrics.push": False,
        "log_level": 0,  # it logs every retry; a failure that lasts is reported once by the worker that meets it
    }
    files = {
        "ssl.ca.location": settings.kafka_ca_file,
        "ssl.certificate.location": settings.kafka_cert_file,
        "ssl.key.location": settings.kafka_key_file,
    }
    if missing := [path for path in files.values() if path and not path.is_file()]:
        raise InvalidInput(f"there is no file {missing[0]}")
    options |= {name: str(path) for name, path in files.items() if path}
    if options.keys() & files.keys() and not protocol.endswith("SSL"):
        raise InvalidInput("certificates need --kafka-protocol SSL or SASL_SSL")
    if protocol.startswith("SASL") != bool(settings.kafka_username and settings.kafka_password):
        raise InvalidInput("--kafka-username and --kafka-password go together with a SASL --kafka-protocol")
    if protocol.startswith("SASL"):
        options |= {
            "sasl.mechanism": settings.kafka_mechanism.upper(),
            "sasl.username": settings.kafka_username,
            "sasl.password": settings.kafka_password,
        }
    return options


def source_name(topic: str, topic_id: str, partition: int) -> str:
    """A partition's name in the store. The id tells a topic from a later one of the same name."""
    return f"{topic}.{topic_id}-{partition}"


def topic_and_partition(source: str) -> tuple[str, int]:
    topic, _, rest = source.rpartition(".")
    return topic, int(rest.rpartition("-")[2])
