"""Records in Confluent Schema Registry's framing: Avro, JSON Schema and Protobuf. Needs the `schema-registry` extra."""

import base64
import io
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any
from urllib.parse import unquote, urlsplit

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient, record_subject_name_strategy
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.schema_registry.json_schema import JSONDeserializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer
from confluent_kafka.schema_registry.serde import SchemaId
from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor_pb2 import FileDescriptorProto

from moodwire.errors import InvalidInput, MoodwireError
from moodwire.files.spreadsheets import as_json
from moodwire.posts.fields import parse_json
from moodwire.posts.records import decode_record
from moodwire_services.errors import Unavailable

_SCHEMA_HEADER = "__value_schema_id"  # newer producers can put the frame here, and not before the value
_MAGIC_BYTES = (b"\0", b"\1")  # before a schema's number, and before its GUID
_NOT_FOUND = (40401, 40402, 40403)  # subject, version and schema; a bare 404 means a wrong address
_TIMEOUT_SECONDS = 5
# Each record names its own schema, so no subject needs to be looked up.
_NO_SUBJECT = {"subject.name.strategy": record_subject_name_strategy}

SchemaKey = int | str  # a number or a GUID


class RegistryDecoder:
    """Raises InvalidInput for a record that will never be readable, and Unavailable while the registry fails."""

    def __init__(self, url: str) -> None:
        settings = _client_settings(url)
        self._registry = _Registry(settings)
        # The client caches a schema by its id alone, and Protobuf's are needed in a second format.
        self._descriptors = _Registry(settings)
        self._avro = AvroDeserializer(self._registry, conf=_NO_SUBJECT)
        # Validation is the producer's job, and would fetch whatever address a schema refers to.
        self._json = JSONDeserializer(
            None, schema_registry_client=self._registry, conf={**_NO_SUBJECT, "validate": False}, json_decode=parse_json
        )
        self._protobuf = lru_cache(maxsize=256)(self._new_protobuf_deserializer)

    def __call__(self, value: bytes | None, headers: Sequence[tuple[str, bytes]] = ()) -> Any:
        """A record with no frame is JSON or text, as without a registry."""
        frame = dict(headers).get(_SCHEMA_HEADER)
        if value is None or not (framed := (frame or b"") + value).startswith(_MAGIC_BYTES):
            return decode_record(value)
        try:
            return self._deserialized(framed)
        except MoodwireError:
            raise
        except Exception as error:  # each format's parser has errors of its own
            raise InvalidInput(f"the record does not fit its schema: {error!r:.200}") from None

    def _deserialized(self, framed: bytes) -> Any:
        schema_id = _schema_id(framed, "AVRO")
        key = schema_id.id if schema_id.guid is None else str(schema_id.guid)
        kind = self._registry.fetch(key).schema_type
        if kind == "JSON":
            return self._json(framed)
        if kind == "PROTOBUF":
            message = self._protobuf(key, tuple(_schema_id(framed, kind).message_indexes))(framed)
            return json_format.MessageToDict(message, preserving_proto_field_name=True)
        return parse_json(as_json(self._avro(framed)))  # Avro's times, decimals and UUIDs become JSON's text

    def _new_protobuf_deserializer(self, key: SchemaKey, indexes: tuple[int, ...]) -> Any:
        """The deserialiser wants a generated class, so one is made from the registry's description."""
        pool = descriptor_pool.DescriptorPool()
        file = self._add_file(pool, "moodwire-input.proto", self._descriptors.fetch(key, "serialized"))
        messages, name = file.message_type, file.package
        for index in indexes:  # the path to the message, through those that it is nested in
            name, messages = f"{name}.{messages[index].name}", messages[index].nested_type
        return ProtobufDeserializer(message_factory.GetMessageClass(pool.FindMessageTypeByName(name.lstrip("."))))

    def _add_file(self, pool: Any, name: str, schema: Schema) -> Any:
        file = FileDescriptorProto.FromString(base64.b64decode(schema.schema_str or ""))
        file.name = name
        references = {reference.name: reference for reference in schema.references or ()}
        for imported in file.dependency:
            if not _add_well_known_file(pool, imported):
                reference = references[imported]
                found = self._descriptors.get_version(reference.subject, reference.version, True, "serialized")
                self._add_file(pool, imported, found.schema)
        pool.Add(file)
        return file


def _add_well_known_file(pool: Any, name: str) -> bool:
    """Such as google/protobuf/timestamp.proto, which a registry does not hold."""
    if not name.startswith(("google/", "confluent/")):
        return False
    try:
        file = descriptor_pool.Default().FindFileByName(name)
    except KeyError:
        return False
    for imported in file.dependencies:
        _add_well_known_file(pool, imported.name)
    pool.AddSerializedFile(file.serialized_pb)
    return True


def _schema_id(framed: bytes, kind: str) -> Any:
    schema_id = SchemaId(kind)
    schema_id.from_bytes(io.BytesIO(framed))
    return schema_id


class _Registry(SchemaRegistryClient):
    """Tells the registry's failures from a record's faults, also where a deserialiser is the one that asks."""

    def fetch(self, key: SchemaKey, form: str | None = None) -> Schema:
        schema: Schema = self.get_schema(key, fmt=form) if isinstance(key, int) else self.get_schema_by_guid(key, form)
        if schema.schema_str is None:
            self.clear_caches()  # type: ignore[no-untyped-call]
            raise Unavailable("--schema-registry answers, but not with a schema")
        return schema

    def get_schema(self, *arguments: Any, **options: Any) -> Any:
        return _ask(partial(super().get_schema, *arguments, **options))

    def get_schema_by_guid(self, *arguments: Any, **options: Any) -> Any:
        return _ask(partial(super().get_schema_by_guid, *arguments, **options))

    def get_version(self, *arguments: Any, **options: Any) -> Any:
        return _ask(partial(super().get_version, *arguments, **options))


def _ask(request: Callable[[], Any]) -> Any:
    try:
        return request()
    except Exception as error:  # the errors of whichever HTTP library this version of the client uses
        if isinstance(error, SchemaRegistryError) and error.error_code in _NOT_FOUND:
            raise InvalidInput(f"the registry does not know the record's schema: {error}") from None
        raise Unavailable(f"the schema registry failed: {error}") from None


def _client_settings(url: str) -> dict[str, Any]:
    """The password is taken out of the address, so that no message shows it."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InvalidInput("--schema-registry must be an http:// or https:// address")
    address = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()
    settings: dict[str, Any] = {"url": address, "timeout": _TIMEOUT_SECONDS, "max.retries": 0}  # the consumer retries
    if parts.username:
        settings["basic.auth.user.info"] = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    return settings
