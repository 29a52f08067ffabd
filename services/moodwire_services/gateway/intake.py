"""Routes that take posts in, and delete them."""

import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field
from starlette.responses import Response

from moodwire.errors import InvalidInput
from moodwire.posts.fields import checked_name
from moodwire.posts.post import Event, Post, Refusal
from moodwire.posts.records import RecordReader
from moodwire.posts.times import now
from moodwire_services.gateway.batching import Batcher
from moodwire_services.gateway.bodies import MAX_ITEMS, Name, PostIn, check_item_count, read_items
from moodwire_services.gateway.filters import NO_PARAMETERS, Parameters
from moodwire_services.runtime.metrics import Metrics
from moodwire_services.store import erasure
from moodwire_services.store.database import Database
from moodwire_services.store.identity import CONFLICT, Fate, Receipt
from moodwire_services.web.openapi import body_of

Inlet = Callable[[Sequence[Event]], Sequence[Receipt]]  # returns once the events would survive a crash


class DeletionIn(BaseModel):
    """With `id`, deletes one post. With `author`, deletes all of theirs."""

    deleted: Literal[True]
    id: Name | None = None
    author: Name | None = None


class PostsIn(BaseModel):
    items: Annotated[list[PostIn | DeletionIn], Field(max_length=MAX_ITEMS)]


class ItemError(BaseModel):
    index: int
    id: str | None = None
    error: str


class PostsTaken(BaseModel):
    accepted: int
    new: Annotated[int, Field(description="Posts that were not known before.")]
    known: Annotated[int, Field(description="Resends, outdated versions, and posts that had been deleted.")]
    ids: Annotated[list[str | None], Field(description="For each post or deletion; null where it was refused.")]
    errors: list[ItemError]
    passed_over: int


class AuthorQuery(Parameters):
    author: Annotated[str, Field(description="A name, in any case, or a platform's id for the account.")]


class PostsDeleted(BaseModel):
    deleted: int


def routes(database: Database, reader: RecordReader, inlet: Inlet, metrics: Metrics) -> APIRouter:
    router = APIRouter(tags=["posts"])
    batcher = Batcher[Event](inlet, threaded=True)

    @router.post("/v1/posts", status_code=202, openapi_extra=body_of(PostsIn), dependencies=NO_PARAMETERS)
    async def add_posts(request: Request) -> PostsTaken:
        """Takes posts, edits and deletions into the stream. Each item fails on its own."""
        items, size = await read_items(request)
        found = _read_items(items, reader)
        events = [event for _, event in found if not isinstance(event, Refusal)]
        _give_ids(events)
        receipts: Sequence[Receipt] = await batcher.submit(events, size)
        passed_over = len(items) - len({index for index, _ in found})
        metrics.posts_in.labels("rest").inc(sum(isinstance(event, Post) for event in events))
        metrics.passed_over.inc(passed_over)
        return _report(found, receipts, passed_over)

    @router.delete("/v1/posts")
    def delete_author(query: Annotated[AuthorQuery, Query()]) -> PostsDeleted:
        """Erases an author's posts, and whatever holds their words."""
        author = _required(query.author, "author")
        with database.writing() as connection:
            return PostsDeleted(deleted=erasure.delete_author(connection, author, now()))

    @router.delete("/v1/posts/{post_id:path}", status_code=204, dependencies=NO_PARAMETERS)
    def delete_post(post_id: str) -> Response:
        """Removes a post from the store and every count. A post that has not arrived yet will be dropped."""
        ids = [_required(post_id, "id")]
        with database.writing() as connection:
            erasure.delete_posts(connection, ids, announced=False)
        return Response(status_code=204)

    return router


def _read_items(items: Sequence[Any], reader: RecordReader) -> list[tuple[int, Event | Refusal]]:
    """Each event with the index of its item. An item may hold many posts, and they count against the limit too."""
    found: list[tuple[int, Event | Refusal]] = []
    count = 0
    for index, item in enumerate(items):
        events = reader(item, most=MAX_ITEMS + 1)
        found += [(index, event) for event in events]
        # An edit on X brings the deletions of its earlier versions, and is still one item.
        is_one_post = len(events) < 10 and sum(isinstance(event, Post) for event in events) == 1
        count += 1 if is_one_post else len(events)
        check_item_count(count)
    return found


def _give_ids(events: Sequence[Event]) -> None:
    prefix = f"{now():x}{secrets.token_hex(6)}"  # ascending ids keep the store's index compact
    for number, event in enumerate(events):
        if isinstance(event, Post) and not event.id:
            event.id = event.fallback_id or f"{prefix}{number:03x}"


def _report(found: Sequence[tuple[int, Event | Refusal]], receipts: Sequence[Receipt], passed_over: int) -> PostsTaken:
    ids: list[str | None] = []
    errors = []
    unread_receipts = iter(receipts)
    for index, event in found:
        if isinstance(event, Refusal):
            errors.append(ItemError(index=index, id=event.id, error=event.error))
            ids.append(None)
        elif (receipt := next(unread_receipts)).fate is Fate.CONFLICT:
            errors.append(ItemError(index=index, id=receipt.id, error=CONFLICT))
            ids.append(None)
        else:
            ids.append(receipt.id)
    fates = Counter(receipt.fate for receipt in receipts)
    return PostsTaken(
        accepted=len(ids) - len(errors),
        new=fates[Fate.NEW],
        known=fates[Fate.KNOWN],
        ids=ids,
        errors=errors,
        passed_over=passed_over,
    )


def _required(written: str, field: str) -> str:
    name = checked_name(written, field)
    if not name:
        raise InvalidInput(f"the {field} is empty")
    return name
