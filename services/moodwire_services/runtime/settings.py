"""The services' settings. Each field is a flag, and an environment variable `MOODWIRE_<NAME>`."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import typer

from moodwire.models.effort import Effort


def _variable(name: str) -> str:
    return "MOODWIRE_" + name.upper().replace("-", "_")


def option(name: str, description: str, panel: str | None = None, **more: Any) -> Any:
    return typer.Option(f"--{name}", envvar=_variable(name), help=description, rich_help_panel=panel, **more)


def _repeatable(name: str, description: str, panel: str | None = None) -> Any:
    """Its variable is parted at semicolons and line breaks. Typer would part it at every space."""

    def given_or_from_variable(given: list[str] | None) -> list[str]:
        parts = re.split(r"[;\n]", os.environ.get(_variable(name), ""))
        return given or [part.strip() for part in parts if part.strip()]

    description += f" Repeat it for more, or part them with semicolons in {_variable(name)}."
    return typer.Option(f"--{name}", help=description, rich_help_panel=panel, callback=given_or_from_variable)


ModelOption = Annotated[
    list[Path] | None,
    option("model", "A model folder, in place of the shipped ones. Repeat it, or add `--model shipped`, to keep them."),
]
EffortOption = Annotated[Effort, option("effort", "How much speed to trade for accuracy.")]
WatchOption = Annotated[
    list[str] | None, _repeatable("watch", "A subject to follow: NAME, or NAME=SPELLING,-EXCLUDED.")
]


def _kafka(name: str, description: str, **more: Any) -> Any:
    return option(name, description, "Kafka", **more)


@dataclass(frozen=True)
class KafkaSettings:
    kafka: Annotated[str | None, _kafka("kafka", "Brokers, as HOST:PORT[,HOST:PORT].")] = None
    kafka_prefix: Annotated[str, _kafka("kafka-prefix", "Begins every topic and group name.")] = "moodwire."
    input_topic: Annotated[str | None, _kafka("input-topic", "Full name of the topic of posts.")] = None
    scored_topic: Annotated[str | None, _kafka("scored-topic", "Full name of the topic of results.")] = None
    feedback_topic: Annotated[str | None, _kafka("feedback-topic", "Full name of the topic of labels.")] = None
    dead_letter_topic: Annotated[str | None, _kafka("dead-letter-topic", "Full name of the dead letters.")] = None
    features_topic: Annotated[str | None, _kafka("features-topic", "Full name of the internal topic.")] = None
    learner_topic: Annotated[str | None, _kafka("learner-topic", "Full name of the learner's token.")] = None
    start_from: Annotated[str, _kafka("from", "Where a new group starts: earliest, latest or a time.")] = "earliest"
    kafka_partitions: Annotated[int, _kafka("kafka-partitions", "For the topics that it creates.", min=1)] = 6
    kafka_record_bytes: Annotated[
        int, _kafka("kafka-record-bytes", "The largest record that the brokers accept.", min=300_000)
    ] = 1_000_000
    kafka_protocol: Annotated[str, _kafka("kafka-protocol", "PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL.")] = (
        "PLAINTEXT"
    )
    kafka_mechanism: Annotated[str, _kafka("kafka-mechanism", "PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512.")] = "PLAIN"
    kafka_username: Annotated[str | None, _kafka("kafka-username", "For SASL.")] = None
    kafka_password: Annotated[str | None, _kafka("kafka-password", "For SASL.")] = field(default=None, repr=False)
    kafka_ca_file: Annotated[Path | None, _kafka("kafka-ca-file", "Trusted authorities, as PEM.")] = None
    kafka_cert_file: Annotated[Path | None, _kafka("kafka-cert-file", "This client's certificate, as PEM.")] = None
    kafka_key_file: Annotated[Path | None, _kafka("kafka-key-file", "This client's key, as PEM.")] = None
    kafka_option: Annotated[list[str] | None, _repeatable("kafka-option", "KEY=VALUE for librdkafka.", "Kafka")] = (
        field(default=None, repr=False)
    )
    schema_registry: Annotated[str | None, _kafka("schema-registry", "A Confluent Schema Registry's URL.")] = field(
        default=None, repr=False
    )


@dataclass(frozen=True)
class StoreSettings:
    data_dir: Annotated[Path, option("data-dir", "Where the SQLite store is kept.", "Store")] = Path("moodwire-data")
    database: Annotated[str | None, option("database", "A postgresql:// URL, to use in place of SQLite.", "Store")] = (
        field(default=None, repr=False)
    )
    keep_posts: Annotated[str, option("keep-posts", "How long after its arrival a post is kept.", "Store")] = "7d"
    max_posts: Annotated[int, option("max-posts", "How many posts are kept.", "Store", min=1)] = 5_000_000
    keep_history: Annotated[str, option("keep-history", "How long counts, topics and alerts are kept.", "Store")] = (
        "400d"
    )


@dataclass(frozen=True)
class ServiceSettings:
    host: Annotated[str, option("host", "Any address but loopback needs an API key.")] = "127.0.0.1"
    port: Annotated[int, option("port", "0 picks a free one.", min=0, max=65535)] = 8000
    api_key: Annotated[str | None, option("api-key", "The key that may read and write.")] = field(
        default=None, repr=False
    )
    read_key: Annotated[str | None, option("read-key", "A key that may only read.")] = field(default=None, repr=False)
    model: ModelOption = None
    effort: EffortOption = Effort.NORMAL
    watch: WatchOption = None
    webhook: Annotated[str | None, option("webhook", "A URL to which each alert is posted.")] = field(
        default=None, repr=False
    )
    webhook_kinds: Annotated[
        str, option("webhook-kinds", "The alerts that it gets: all, or any of mood, volume and topic.")
    ] = "all"
