"""Arrivals on their way through the stages."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from moodwire.models.features import Features
from moodwire.posts.batches import BATCH_CHARACTERS
from moodwire.posts.post import Post
from moodwire_services.store.arrivals import Arrival
from moodwire_services.store.offsets import Span

_ENOUGH_POSTS = 500  # a smaller batch costs nearly as much


@dataclass
class Batch:
    arrivals: Sequence[Arrival]
    spans: Sequence[Span] = ()
    features: Features | None = None

    @property
    def posts(self) -> list[Post]:
        return [arrival.event for arrival in self.arrivals if isinstance(arrival.event, Post)]


def in_good_sizes(batches: Iterable[Batch]) -> Iterator[Batch]:
    waiting: list[Batch] = []
    posts = characters = 0
    for batch in batches:
        waiting.append(batch)
        lengths = [len(post.text) for post in batch.posts]
        posts += len(lengths)
        characters += sum(lengths)
        if posts >= _ENOUGH_POSTS or 2 * characters >= BATCH_CHARACTERS:
            yield _joined(waiting)
            waiting = []
            posts = characters = 0
    if waiting:
        yield _joined(waiting)


def _joined(parts: Sequence[Batch]) -> Batch:
    """Features are kept if all the parts have some, made alike."""
    if len(parts) == 1:
        return parts[0]
    batch = Batch([one for part in parts for one in part.arrivals], [span for part in parts for span in part.spans])
    features = [part.features for part in parts if part.features]
    makes = {(one.router_fingerprint, one.watch_fingerprint) for one in features}
    if len(features) == len(parts) and len(makes) == 1:
        batch.features = Features.joined(features)
    return batch
