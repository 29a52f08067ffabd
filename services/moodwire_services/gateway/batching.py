"""Letting concurrent requests share one batch."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from starlette.exceptions import HTTPException

from moodwire.posts.batches import BATCH_CHARACTERS

Item = TypeVar("Item")

_MOST_WAITING = 24_000_000  # characters


class Batcher(Generic[Item]):
    """Nothing waits for a timer: a batch is whatever arrived while the last one was being worked on."""

    def __init__(
        self, work: Callable[[list[Item]], Sequence[Any] | None], *, threaded: bool, most_waiting: int = _MOST_WAITING
    ) -> None:
        self._work, self._most_waiting = work, most_waiting
        self._thread = ThreadPoolExecutor(1) if threaded else None
        self._waiting: deque[tuple[Sequence[Item], int, asyncio.Future[Sequence[Any]]]] = deque()
        self._size = 0
        self._runner: asyncio.Task[None] | None = None

    def submit(self, items: Sequence[Item], size: int) -> "asyncio.Future[Sequence[Any]]":
        if self._waiting and self._size + size > self._most_waiting:
            raise HTTPException(429, "the service is overloaded; send this again shortly", {"Retry-After": "1"})
        loop = asyncio.get_running_loop()
        future: asyncio.Future[Sequence[Any]] = loop.create_future()
        self._waiting.append((items, size, future))
        self._size += size
        self._runner = self._runner or loop.create_task(self._run())
        return future

    async def _run(self) -> None:
        while self._waiting:
            requests, size = [], 0
            while self._waiting and size < BATCH_CHARACTERS:
                requests.append(self._waiting.popleft())
                size += requests[-1][1]
            self._size -= size
            items = [item for request in requests for item in request[0]]
            try:
                if self._thread:
                    results = await asyncio.get_running_loop().run_in_executor(self._thread, self._work, items)
                else:
                    results = self._work(items)
            except Exception as error:
                for _, _, future in requests:
                    if not future.done():
                        future.set_exception(error)
                continue
            start = 0
            for own, _, future in requests:
                if not future.done():  # its client may have gone
                    future.set_result((results or ())[start : start + len(own)])
                start += len(own)
        self._runner = None
