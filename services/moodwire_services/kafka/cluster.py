"""The brokers: how to reach them, and moodwire's topics on them."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any

from kafka import KafkaAdminClient, errors

from moodwire.errors import InvalidInput
from moodwire_services.errors import Unavailable, patiently
from moodwire_services.settings import KafkaSettings

_PROTOCOLS = ("PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL")
_CHECK_SECONDS = 2.0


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
        self._admin: Any = None

    def group(self, name: str) -> str:
        return self.settings.kafka_prefix + name

    def ensure(self, *topics: str) -> None:
        """Creates those that are missing. One that exists needs no right to create."""
        patiently(lambda: self._ensure(topics), self.patience)

    def _ensure(self, topics: Sequence[str]) -> None:
        with self.reporting("Describe", topics), closing(KafkaAdminClient(**self.client_options)) as admin:
            for topic in topics:
                (found,) = admin.describe_topics([topic])
                if errors.for_code(found["error_code"]) is errors.UnknownTopicOrPartitionError:
                    self._create(admin, topic)
                    (found,) = admin.describe_topics([topic])
                with self.reporting("Describe", [topic]):
                    if found["error_code"]:
                        raise errors.for_code(found["error_code"])(topic)
                self.topic_ids[topic] = str(found.get("topic_id") or "")[:8]
                self.partition_counts[topic] = len(found["partitions"])
        if self.partition_counts.get(self.feedback, 1) != 1:
            raise InvalidInput(f"the topic {self.feedback} must have one partition, so that labels keep their order")

    def check(self, topic: str) -> float:
        """For a service that only produces, and would otherwise learn of a lost broker from a user's request."""
        with self.reporting("Describe", [topic]):
            self._admin = self._admin or KafkaAdminClient(**self.client_options, request_timeout_ms=3_000)
            self._admin.describe_topics([topic])
        return _CHECK_SECONDS

    @contextmanager
    def reporting(self, right: str, topics: Sequence[str], group: str | None = None) -> Iterator[None]:
        """Says what went wrong in terms that an operator can act on."""
        try:
            yield
        except errors.TopicAuthorizationFailedError as error:
            raise Unavailable(f"Kafka denied {right} on the topic {' or '.join(topics)}") from error
        except errors.GroupAuthorizationFailedError as error:
            raise Unavailable(f"Kafka denied Read on the group {group}") from error
        except errors.KafkaError as error:
            if "ClusterAuthorizationFailed" in str(error):  # how a producer hears that it may write nowhere
                raise Unavailable(f"Kafka denied Write on the topic {' or '.join(topics)}") from error
            # The client reports a refused login or certificate as a plain failure to connect.
            is_secured = "bootstrap" in str(error) and self.client_options["security_protocol"] != "PLAINTEXT"
            hint = "; if it is up, authentication failed: check the user name, password and certificates" * is_secured
            raise Unavailable(f"Kafka at {self.settings.kafka} failed: {error}{hint}") from error

    def _create(self, admin: Any, topic: str) -> None:
        partitions = 1 if topic in (self.feedback, self.learner) else self.settings.kafka_partitions
        with self.reporting("Create", [topic]):
            with suppress(errors.TopicAlreadyExistsError):  # another replica was quicker
                admin.create_topics({topic: {"num_partitions": partitions}})
            admin.wait_for_topics([topic])


def _client_options(settings: KafkaSettings) -> dict[str, Any]:
    protocol = settings.kafka_protocol.upper()
    if protocol not in _PROTOCOLS:
        raise InvalidInput(f"--kafka-protocol must be one of {', '.join(_PROTOCOLS)}")
    options: dict[str, Any] = {
        "bootstrap_servers": [server.strip() for server in str(settings.kafka).split(",")],
        "client_id": "moodwire",
        "security_protocol": protocol,
        "bootstrap_timeout_ms": 10_000,
        "reconnect_backoff_max_ms": 1_000,
    }
    files = {
        "ssl_cafile": settings.kafka_ca_file,
        "ssl_certfile": settings.kafka_cert_file,
        "ssl_keyfile": settings.kafka_key_file,
    }
    options |= {name: str(path) for name, path in files.items() if path}
    if options.keys() & files.keys() and not protocol.endswith("SSL"):
        raise InvalidInput("certificates need --kafka-protocol SSL or SASL_SSL")
    if protocol.startswith("SASL") != bool(settings.kafka_username and settings.kafka_password):
        raise InvalidInput("--kafka-username and --kafka-password go together with a SASL --kafka-protocol")
    if protocol.startswith("SASL"):
        options |= {
            "sasl_mechanism": settings.kafka_mechanism.upper(),
            "sasl_plain_username": settings.kafka_username,
            "sasl_plain_password": settings.kafka_password,
        }
    return options
