"""Putting posts and their features on the `features` topic."""

from collections.abc import Sequence

from moodwire_services.featurizer.reading import RunReader
from moodwire_services.kafka.cluster import Cluster
from moodwire_services.kafka.consuming import Run
from moodwire_services.kafka.feature_records import feature_records
from moodwire_services.kafka.producing import RECORD_OVERHEAD, Outgoing, Producer
from moodwire_services.stream.pipeline import FeatureStage


class FeatureForwarder:
    def __init__(self, cluster: Cluster, producer: Producer, read_run: RunReader, feature_stage: FeatureStage) -> None:
        self._topic = cluster.features
        self._partitions = cluster.partition_counts[cluster.features]
        self._room = cluster.settings.kafka_record_bytes - RECORD_OVERHEAD
        self._producer = producer
        self._read_run = read_run
        self._feature_stage = feature_stage

    def __call__(self, runs: Sequence[Run]) -> None:
        records = (
            Outgoing(record, partition=run.partition % self._partitions)
            for run in runs
            for record in feature_records(self._read_run(run), self._feature_stage, self._room)
        )
        self._producer.deliver(self._topic, records)
