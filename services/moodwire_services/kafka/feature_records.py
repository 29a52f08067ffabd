"""The internal `features` topic: a batch of posts and their features in one record."""

from collections.abc import Iterator
from dataclasses import fields
from operator import attrgetter

import numpy as np

from moodwire.models.features import Features
from moodwire.features.tokens import Tokens
from moodwire.packing import pack, unpack
from moodwire.posts.post import Deletion, Post
from moodwire_services.replica import Replica
from moodwire_services.stages import Batch, featurize
from moodwire_services.store.offsets import Span
from moodwire_services.store.posts import Arrival

FORMAT_VERSION = 1
_POST_FIELDS = attrgetter(*(field.name for field in fields(Post)))


def feature_records(replica: Replica, batch: Batch, most_bytes: int) -> Iterator[bytes]:
    """One partition's batch, halved until each part fits in a record."""
    featurize(replica, batch)
    record, batch.features = encode(batch), None
    if len(record) <= most_bytes:
        yield record
    elif len(batch.arrivals) == 1:
        yield encode(Batch(batch.arrivals, batch.spans))  # the scorer will build the features
    else:
        middle = len(batch.arrivals) // 2
        last, first = ((arrival.position or ("", 0))[1] for arrival in batch.arrivals[middle - 1 : middle + 1])
        # One source record can hold many posts. If the cut parts them, neither half claims its offset.
        early = [span._replace(past_last=min(span.past_last, first)) for span in batch.spans]
        late = [span._replace(first=max(span.first, first + (last == first))) for span in batch.spans]
        for arrivals, spans in ((batch.arrivals[:middle], early), (batch.arrivals[middle:], late)):
            yield from feature_records(
                replica, Batch(arrivals, [s for s in spans if s.first < s.past_last]), most_bytes
            )


def encode(batch: Batch) -> bytes:
    header = {
        "fingerprint": batch.fingerprint,
        "spans": [tuple(span) for span in batch.spans],
        "arrivals": [
            (_POST_FIELDS(a.event) if isinstance(a.event, Post) else a.event.id, a.arrived_at, a.position)
            for a in batch.arrivals
        ],
    }
    if (f := batch.features) is None:
        return pack(FORMAT_VERSION, header, {})
    arrays = {
        "table": f.tokens.table,
        "lengths": f.tokens.lengths,
        "vectors": f.vectors.astype(np.float16),
        "readings": f.reading_posts,
        "flags": f.flags,
    }
    return pack(FORMAT_VERSION, {**header, "lists": (f.skipped, f.topics, f.topic_ids, f.targets)}, arrays)


def decode(record: bytes, fingerprint: str) -> Batch:
    """Features of another model or watch list are dropped, to be built again from the text."""
    header, arrays = unpack(FORMAT_VERSION, record)
    arrivals = [
        Arrival(Deletion(event) if isinstance(event, str) else Post(*event), arrived_at, position)
        for event, arrived_at, position in header["arrivals"]
    ]
    batch = Batch(arrivals, [Span(*span) for span in header["spans"]])
    if header["fingerprint"] == fingerprint:
        skipped, topics, topic_ids, targets = header["lists"]
        tokens, vectors = Tokens(arrays["table"], arrays["lengths"]), arrays["vectors"].astype(np.float32)
        batch.features = Features(
            tokens, vectors, skipped, topics, topic_ids, targets, arrays["readings"], arrays["flags"]
        )
        batch.fingerprint = fingerprint
    return batch
