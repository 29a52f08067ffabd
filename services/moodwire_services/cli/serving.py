"""The commands that run services."""

import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from moodwire.errors import InvalidInput
from moodwire.models.effort import Effort
from moodwire.posts.records import RecordReader
from moodwire_services.cli.options import FieldFlags
from moodwire_services.runtime.settings import (
    EffortOption,
    KafkaSettings,
    ModelOption,
    ServiceSettings,
    StoreSettings,
    option,
)

if TYPE_CHECKING:
    from moodwire_services.runtime.kafka_assembly import KafkaRoles


def serve(
    settings: ServiceSettings,
    store: StoreSettings,
    kafka: KafkaSettings,
    reading: FieldFlags,
    demo: Annotated[bool, option("demo", "Stream invented posts into a throwaway store.")] = False,
) -> None:
    """Everything in one process. With --kafka it also consumes and produces."""
    from moodwire_services.runtime.assembly import running

    if demo and (kafka.kafka or store.database):
        raise InvalidInput("--demo keeps its invented posts to itself, so it takes neither --kafka nor --database")
    with ExitStack() as stack:
        if demo:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="moodwire-demo-"))
            store = replace(store, data_dir=Path(folder), max_posts=min(store.max_posts, 200_000))
        reader = RecordReader(reading.as_fields())
        with running("serve", settings, store) as process:
            process.add_topic_learning()
            process.add_chores()
            if kafka.kafka:
                from moodwire_services.runtime.kafka_assembly import KafkaRoles

                KafkaRoles(process, kafka).add_all_three(reader)
            else:
                process.add_gateway(reader)
            if demo:
                process.add_demo()
                print(_WELCOME.format(address=process.address), file=sys.stderr, flush=True)


_WELCOME = """
moodwire is streaming invented, model-written posts into a throwaway store.

  Watch them:  {address}
  Try it:      curl {address}/v1/sentiment -H 'Content-Type: application/json' -d '{{"text": "Love the screen, hate the battery", "topic": "battery"}}'
"""  # noqa: E501


def featurizer(settings: ServiceSettings, store: StoreSettings, kafka: KafkaSettings, reading: FieldFlags) -> None:
    """Reads posts from Kafka, builds their features and learns topics."""
    with _joined_to_kafka("featurizer", settings, store, kafka) as roles:
        roles.add_featurizer(RecordReader(reading.as_fields()))


def scorer(settings: ServiceSettings, store: StoreSettings, kafka: KafkaSettings) -> None:
    """Scores and stores posts, learns from feedback and raises alerts."""
    with _joined_to_kafka("scorer", settings, store, kafka) as roles:
        roles.add_scorer()


def gateway(settings: ServiceSettings, store: StoreSettings, kafka: KafkaSettings, reading: FieldFlags) -> None:
    """Answers queries, serves the live page and passes posts to Kafka."""
    with _joined_to_kafka("gateway", settings, store, kafka) as roles:
        roles.add_gateway(RecordReader(reading.as_fields()))


@contextmanager
def _joined_to_kafka(
    role: str, settings: ServiceSettings, store: StoreSettings, kafka: KafkaSettings
) -> Iterator["KafkaRoles"]:
    from moodwire_services.runtime.assembly import running
    from moodwire_services.runtime.kafka_assembly import KafkaRoles

    with running(role, settings, store) as process:
        yield KafkaRoles(process, kafka)


def rescore(store: StoreSettings, model: ModelOption = None, effort: EffortOption = Effort.NORMAL) -> None:
    """Brings stored posts up to the present models and heads. Safe while services run."""
    from moodwire.models.router import Router
    from moodwire_services.cli.console import progress_bar
    from moodwire_services.runtime.assembly import Parts
    from moodwire_services.store.database import Database
    from moodwire_services.store.model_changes import note_rescoring
    from moodwire_services.stream.pipeline import base_model_of

    router = Router.open(model or (), effort)
    done = 0
    with closing(Database.open(store.database, store.data_dir, create=False)) as database:
        parts = Parts(database, router)
        parts.head_learning().catch_up()
        with progress_bar("Rescoring") as show:
            for done, share in parts.rescorer.rescore_all():
                show(done, share)
        versions = [parts.analyzer.scorer.version(card) for card in router.cards]
        note_rescoring(database, base_model_of(router), versions)
    print(f"{done:,} posts now have results of {' and '.join(versions)}", file=sys.stderr)
