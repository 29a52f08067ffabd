import base64
import json
from datetime import UTC, datetime

import pytest
from confluent_kafka.schema_registry import (
    SchemaRegistryClient,
    header_schema_id_serializer,
    topic_subject_name_strategy,
)
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pool, message_factory, text_format, timestamp_pb2
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from moodwire.errors import InvalidInput
from moodwire.posts.post import Post
from moodwire.posts.records import RecordReader
from moodwire_services.errors import Unavailable
from moodwire_services.kafka.decoding import RegistryDecoder
from tests.launchers import Service, eventually
from tests.services.records import consume, produce
from tests.services.schema_registry import schema_registry

WHEN = datetime(2026, 3, 4, 10, 15, tzinfo=UTC)
POST = Post("I love it", "7", created_at=1_772_619_300_000, author="ann")
BY_TOPIC = {"subject.name.strategy": topic_subject_name_strategy}
AVRO_FIELDS = [
    {"name": "id", "type": "long"},
    {"name": "text", "type": ["null", "string"]},
    {"name": "created_at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    {"name": "author", "type": "string"},
]
PROTO_FILES = [
    'name: "user.proto" syntax: "proto3" message_type { name: "User" field { name: "username" number: 1 type: TYPE_STRING } }',
    """
    name: "feed.proto" package: "feed" syntax: "proto3" dependency: ["google/protobuf/timestamp.proto", "user.proto"]
    message_type { name: "Other" }
    message_type { name: "Feed" nested_type { name: "Post"
        field { name: "id" number: 1 type: TYPE_INT64 }
        field { name: "text" number: 2 type: TYPE_STRING }
        field { name: "created_at" number: 3 type: TYPE_MESSAGE type_name: ".google.protobuf.Timestamp" }
        field { name: "author" number: 4 type: TYPE_MESSAGE type_name: ".User" }
    } }
    """,
]


def avro(client, context, **settings):
    schema = json.dumps({"type": "record", "name": "Post", "fields": AVRO_FIELDS})
    record = {"id": 7, "text": "I love it", "created_at": WHEN, "author": "ann"}
    return AvroSerializer(client, schema, conf=BY_TOPIC | settings)(record, context)


def json_schema(client, context, **settings):
    record = {"id": 7, "text": "I love it", "created_at": WHEN.isoformat(), "author": "ann"}
    return JSONSerializer('{"title": "Post", "type": "object"}', client, conf=BY_TOPIC | settings)(record, context)


def protobuf(client, context, **settings):
    pool = descriptor_pool.DescriptorPool()
    pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
    for source in PROTO_FILES:
        pool.Add(text_format.Parse(source, FileDescriptorProto()))
    kind = message_factory.GetMessageClass(pool.FindMessageTypeByName("feed.Feed.Post"))
    message = kind(id=7, text="I love it", created_at={"seconds": int(WHEN.timestamp())}, author={"username": "ann"})
    return ProtobufSerializer(kind, client, conf=BY_TOPIC | settings)(message, context)


def serialized(registry, serialize, **settings):
    """The record's value, and its headers."""
    context = SerializationContext("posts", MessageField.VALUE, [])
    return serialize(SchemaRegistryClient({"url": registry.url}), context, **settings), context.headers


@pytest.fixture
def registry():
    with schema_registry() as server:
        yield server


@pytest.mark.parametrize("serialize", [avro, json_schema, protobuf])
def test_each_format_gives_the_post(registry, serialize):
    value, _ = serialized(registry, serialize)
    assert RecordReader()(RegistryDecoder(registry.url)(value)) == [POST]


@pytest.mark.parametrize("serialize", [avro, protobuf])
def test_the_schema_may_be_named_in_a_header(registry, serialize):
    value, headers = serialized(registry, serialize, **{"schema.id.serializer": header_schema_id_serializer})
    assert RecordReader()(RegistryDecoder(registry.url)(value, headers)) == [POST]


def test_plain_json_is_still_read(registry):
    assert RegistryDecoder(registry.url)(b'{"text": "a"}') == {"text": "a"}


def test_a_schema_is_fetched_once(registry):
    value, _ = serialized(registry, avro)
    decode = RegistryDecoder(registry.url)
    assert [decode(value)["id"] for _ in range(3)] == [7] * 3
    assert len(registry.authorizations) == 1


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda value: value[:-6], "does not fit"),
        (lambda value: b"\0\0\0\0\x63", "does not know"),
        (lambda value: b"\0", "does not fit"),
    ],
)
def test_a_record_that_can_never_be_read_is_refused(registry, spoil, cause):
    value, _ = serialized(registry, avro)
    with pytest.raises(InvalidInput, match=cause):
        RegistryDecoder(registry.url)(spoil(value))


@pytest.mark.parametrize("status", [200, 401, 404, 503])
def test_a_failing_registry_is_not_the_records_fault(registry, status):
    value, _ = serialized(registry, avro)
    registry.failure = status
    with pytest.raises(Unavailable):
        RegistryDecoder(registry.url)(value)


def test_a_registry_that_is_down_is_not_the_records_fault():
    with schema_registry() as stopped:
        pass
    with pytest.raises(Unavailable):
        RegistryDecoder(stopped.url)(b"\0\0\0\0\1")


def test_the_password_is_sent_and_never_shown(registry):
    registry.failure = 503
    with pytest.raises(Unavailable) as raised:
        RegistryDecoder(registry.url.replace("//", "//ann:s%2Fcret@"))(b"\0\0\0\0\1")
    assert registry.authorizations == [f"Basic {base64.b64encode(b'ann:s/cret').decode()}"]
    assert "cret" not in str(raised.value)


def test_a_topic_of_framed_records_and_changes_outlasts_the_registrys_outage(registry, broker, prefix, tmp_path):
    def change(op, **rows):
        return {"op": op, "before": None, "after": None, "ts_ms": POST.created_at, **rows}

    changes = [
        *(change("c", after={"id": number, "text": "fine"}) for number in (1, 2)),
        *(change("u", after={"id": 1, "text": text}) for text in ("first edit", "second edit")),
        change("d", before={"id": 2}),
        None,
    ]
    framed = [serialized(registry, serialize)[0] for serialize in (avro, json_schema, protobuf)]
    registry.failure = 503
    arguments = ("--kafka", broker.address, "--kafka-prefix", prefix, "--data-dir", tmp_path)
    with Service("serve", *arguments, "--schema-registry", registry.url) as server:
        produce(broker, f"{prefix}tweets", [*framed, *changes, b"the last"], partition=0, key=b"k")
        eventually(lambda: registry.authorizations)
        registry.failure = None
        expected = {"I love it", "second edit", "the last"}
        eventually(lambda: {post["text"] for post in server.get("/v1/posts")["items"]} == expected)
    assert list(consume(broker, f"{prefix}dead-letter")) == []
