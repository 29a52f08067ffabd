"""The internal `features` topic: a batch of posts and their features in one record."""

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

from numpy.typing import NDArray

from moodwire.models.features import Features, Readings
from moodwire.packing import pack, unpack, version_of
from moodwire.posts.post import AuthorDeletion, Deletion, Event, Post
from moodwire_services.store.arrivals import Arrival
from moodwire_services.store.offsets import Span
from moodwire_services.stream.batch import Batch

FORMAT_VERSION = 2
# Format 1 has the first nine of these. Its features are for code that is gone, so they are built again.
_POST_VALUES = attrgetter(
    "text", "id", "topic", "created_at", "lang", "author", "repost_of", "version", "meta", "author_id", "fallback_id"
)


def feature_records(batch: Batch, featurize: Callable[[Batch], Batch], most_bytes: int) -> Iterator[bytes]:
    """One partition's batch, halved until each part fits in a record."""
    record = encode(featurize(batch))
    if len(record) <= most_bytes:
        yield record
    elif len(batch.arrivals) == 1:
        yield encode(Batch(batch.arrivals, batch.spans))  # the scorer will build the features
    else:
        for half in _halves(batch):
            yield from feature_records(half, featurize, most_bytes)


def encode(batch: Batch) -> bytes:
    header: dict[str, Any] = {
        "spans": [tuple(span) for span in batch.spans],
        "arrivals": [(_event_value(one.event), one.arrived_at, one.position) for one in batch.arrivals],
    }
    arrays: dict[str, NDArray[Any]] = {}
    if batch.features:
        header["features"] = vars(batch.features) | {"readings": list(batch.features.readings)}
        for model, readings in batch.features.readings.items():
            arrays[model] = readings.posts
            arrays |= {f"{model}/{name}": array for name, array in readings.inputs.items()}
    return pack(FORMAT_VERSION, header, arrays)


def decode(record: bytes) -> Batch:
    header, arrays = unpack(1 if version_of(record) == 1 else FORMAT_VERSION, record)
    arrivals = [Arrival(_event(value), arrived_at, position) for value, arrived_at, position in header["arrivals"]]
    batch = Batch(arrivals, [Span(*span) for span in header["spans"]])
    if fields := header.get("features"):
        readings = {model: Readings(arrays[model], _inputs(arrays, model)) for model in fields["readings"]}
        batch.features = Features(**fields | {"readings": readings})
    return batch


def _halves(batch: Batch) -> tuple[Batch, Batch]:
    middle = len(batch.arrivals) // 2
    early, late = batch.arrivals[:middle], batch.arrivals[middle:]
    last_early, first_late = ((arrival.position or ("", 0))[1] for arrival in (early[-1], late[0]))
    # One source record can hold many posts. If the cut parts them, neither half claims its offset.
    late_start = first_late + 1 if last_early == first_late else first_late
    early_spans = [span._replace(past_last=min(span.past_last, first_late)) for span in batch.spans]
    late_spans = [span._replace(first=max(span.first, late_start)) for span in batch.spans]
    return (
        Batch(early, [span for span in early_spans if span.first < span.past_last]),
        Batch(late, [span for span in late_spans if span.first < span.past_last]),
    )


def _event_value(event: Event) -> Any:
    if isinstance(event, Post):
        return _POST_VALUES(event)
    return event.id if isinstance(event, Deletion) else {"author": event.author}


def _event(value: Any) -> Event:
    if isinstance(value, list):
        return Post(*value)
    return Deletion(value) if isinstance(value, str) else AuthorDeletion(value["author"])


def _inputs(arrays: dict[str, NDArray[Any]], model: str) -> dict[str, NDArray[Any]]:
    prefix = f"{model}/"
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
