"""The commands that run services."""

import sys
import tempfile
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from moodwire.errors import InvalidInput
from moodwire.posts.records import RecordReader
from moodwire_services.cli.options import FieldFlags
from moodwire_services.settings import KafkaSettings, ModelOption, ServiceSettings, StoreSettings, option


def serve(
    settings: ServiceSettings,
    store: StoreSettings,
    kafka: KafkaSettings,
    reading: FieldFlags,
    demo: Annotated[bool, option("demo", "Stream invented posts into a throwaway store.")] = False,
) -> None:
    """Everything in one process. With --kafka it also consumes and produces."""
    from moodwire_services import assembly

    if demo and (kafka.kafka or store.database):
        raise InvalidInput("--demo keeps its invented posts to itself, so it takes neither --kafka nor --database")
    with ExitStack() as stack:
        if demo:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="moodwire-demo-"))
            store = replace(store, data_dir=Path(folder), max_posts=min(store.max_posts, 200_000))
        with assembly.running("serve", settings, store, RecordReader(reading.as_fields())) as process:
            assembly.add_topic_learning(process)
            assembly.add_housekeeping(process)
            if kafka.kafka:
                from moodwire_services import kafka_assembly

                kafka_assembly.add_all_three(process, kafka_assembly.connect(process, kafka))
            else:
                assembly.add_routes(process)
            if demo:
                assembly.add_demo(process)
                print(_WELCOME.format(address=process.address), file=sys.stderr, flush=True)


_WELCOME = """
moodwire is streaming invented, model-written posts into a throwaway store.

  Watch them:  {address}
  Try it:      curl {address}/v1/sentiment -H 'Content-Type: application/json' -d '{{"text": "Love the screen, hate the battery", "topic": "battery"}}'
"""  # noqa: E501


def featurizer(settings: ServiceSettings, store: StoreSettings, kafka: KafkaSettings, reading: FieldFlags) -> None:
    """Reads posts from Kafka, builds their features and learns topics."""
    from moodwire_services import assembly, kafka_assembly

    with assembly.running("featurizer", settings, store, RecordReader(reading.as_fields())) as process:
        kafka_assembly.add_featurizer(process, kafka_assembly.connect(process, kafka))


def scorer(settings: ServiceSettings, store: StoreSettings, kafka: KafkaSettings) -> None:
    """Scores and stores posts, learns from feedback and raises alerts."""
    from moodwire_services import assembly, kafka_assembly

    with assembly.running("scorer", settings, store, RecordReader()) as process:
        kafka_assembly.add_scorer(process, kafka_assembly.connect(process, kafka))


def gateway(settings: ServiceSettings, store: StoreSettings, kafka: KafkaSettings, reading: FieldFlags) -> None:
    """Answers queries, serves the live page and passes posts to Kafka."""
    from moodwire_services import assembly, kafka_assembly

    with assembly.running("gateway", settings, store, RecordReader(reading.as_fields())) as process:
        kafka_assembly.add_gateway(process, kafka_assembly.connect(process, kafka))


def rescore(store: StoreSettings, model: ModelOption = None) -> None:
    """Brings stored posts up to the present model and head. Safe while services run."""
    from moodwire.models.interface import Model
    from moodwire_services import rescoring
    from moodwire_services.cli.console import progress_bar
    from moodwire_services.replica import Replica
    from moodwire_services.scorer.head_learning import HeadLearning
    from moodwire_services.store.database import Database

    with closing(Database.open(store.database, store.data_dir)) as database, progress_bar("Rescoring") as show:
        replica = Replica(database, Model.load(model))
        learning = HeadLearning(replica, lambda: True)
        while not replica.caught_up:
            learning.step()
            replica.refresh()
        newest, done = database.counter("posts"), 0
        for chunk in rescoring.stored_chunks(replica):
            done += rescoring.rescore(replica, chunk)
            show(done, min(chunk[-1].seq / newest, 1))
            if chunk[-1].seq >= newest:
                break
    print(f"{done:,} posts now have results of {replica.analyzer.scorer.version}", file=sys.stderr)
