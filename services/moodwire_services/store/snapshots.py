"""What the learners publish. Each name holds its newest snapshot only."""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import Connection, select

from moodwire.models import head
from moodwire.models.head import Head
from moodwire.packing import pack, unpack
from moodwire_services.store.database import Database, upsert
from moodwire_services.store.tables import snapshots

TOPICS = "topics"
LSI = "lsi"
_HEADS_FORMAT = 1


def heads_name(router_fingerprint: str) -> str:
    """Heads fit their base models alone, so two versions in a rolling upgrade each have their own."""
    return f"heads-{head.FORMAT_VERSION}/{router_fingerprint}"


def pack_heads(place_in_log: int, heads: Mapping[str, Head]) -> bytes:
    """`heads` are by the fingerprints of their models. One that has had no label has none."""
    arrays = {model: np.frombuffer(one.to_bytes(), np.uint8) for model, one in heads.items()}
    return pack(_HEADS_FORMAT, {"place_in_log": place_in_log}, arrays)


def unpack_heads(content: bytes) -> tuple[int, dict[str, Head]]:
    header, arrays = unpack(_HEADS_FORMAT, content)
    return header["place_in_log"], {model: Head.from_bytes(array.tobytes()) for model, array in arrays.items()}


def has_heads_of_other_models(database: Database, router_fingerprint: str) -> bool:
    others = snapshots.c.name.startswith(heads_name("")) & (snapshots.c.name != heads_name(router_fingerprint))
    return bool(database.rows(select(snapshots.c.name).where(others)))


def newer_snapshot(database: Database, name: str, than: int) -> tuple[int, bytes] | None:
    query = select(snapshots.c.number, snapshots.c.content).where(snapshots.c.name == name, snapshots.c.number > than)
    return next(((row.number, row.content) for row in database.rows(query)), None)


def put_snapshot(connection: Connection, name: str, number: int, content: bytes) -> bool:
    """Compare-and-set: false if another learner has already reached this number."""
    statement = upsert(connection, snapshots).values(name=name, number=number, content=content)
    newer = {"number": statement.excluded.number, "content": statement.excluded.content}
    guarded = statement.on_conflict_do_update(index_elements=["name"], set_=newer, where=snapshots.c.number < number)
    return connection.execute(guarded.returning(snapshots.c.number)).first() is not None
