"""Cutting a stream of events into batches of bounded size."""

from collections.abc import Callable, Iterable, Iterator
from queue import Queue
from threading import Thread
from typing import TypeVar

from moodwire.posts.fields import json_size
from moodwire.posts.post import Post

Item = TypeVar("Item")

BATCH_POSTS = 1_000
LARGE_BATCH = 4_000  # where nobody waits for the first result: more posts of each length, so less padding
BATCH_CHARACTERS = 400_000
_META_BYTES_A_CHARACTER = 8  # other fields take memory, but none of the model's time


def _weight(event: object) -> int:
    if not isinstance(event, Post):
        return 0
    if event.meta:
        return len(event.text) + json_size(event.meta) // _META_BYTES_A_CHARACTER
    return len(event.text)


def batched(
    events: Iterable[Item], most: int = BATCH_POSTS, size: Callable[[Item], int] = _weight
) -> Iterator[list[Item]]:
    batch: list[Item] = []
    characters = 0
    for event in events:
        batch.append(event)
        characters += size(event)
        if len(batch) >= most or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def promptly_batched(events: Iterable[Item], most: int = BATCH_POSTS) -> Iterator[list[Item]]:
    """For a live source: a batch is whatever has arrived, so that no post waits for later ones."""
    waiting: Queue[list[Item] | BaseException | None] = Queue(most)

    def read() -> None:
        try:
            for event in events:
                waiting.put([event])
            waiting.put(None)
        except BaseException as error:
            waiting.put(error)

    Thread(target=read, daemon=True).start()
    while True:
        arrived = [waiting.get()]
        arrived += [waiting.get() for _ in range(waiting.qsize())]
        yield from batched((entry[0] for entry in arrived if isinstance(entry, list)), most)
        if isinstance(arrived[-1], BaseException):
            raise arrived[-1]
        if arrived[-1] is None:
            return
