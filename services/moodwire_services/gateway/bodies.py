"""Reading request bodies within the limits, and the models that describe them.

Posts take a faster path than their model: the one reader of records, which knows the platforms' forms too.
"""

from typing import Annotated, Any

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from moodwire.errors import InvalidInput
from moodwire.posts.fields import parse_json
from moodwire.posts.post import MAX_NAME_CHARACTERS, MAX_TEXT_CHARACTERS

MAX_REQUEST_BYTES = 8 * 1024 * 1024
MAX_ITEMS = 1_000
_COST_OF_AN_ITEM = 100

Name = Annotated[str, Field(max_length=MAX_NAME_CHARACTERS)]


class PostIn(BaseModel):
    """Any other field comes back under `meta`."""

    model_config = ConfigDict(extra="allow")

    text: Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS, examples=["Love the screen, hate the battery"])]
    topic: Annotated[Name | None, Field(description="What the sentiment is about.", examples=["battery"])] = None
    id: Annotated[Name | None, Field(examples=["42"])] = None
    created_at: Annotated[str | None, Field(examples=["2026-03-04T10:15:00Z"])] = None
    edited_at: Annotated[str | None, Field(description="The post's version.", examples=[None])] = None
    lang: Annotated[Name | None, Field(examples=["en"])] = None
    author: Annotated[Name | None, Field(examples=[None])] = None
    repost_of: Annotated[Name | None, Field(description="The original's id.", examples=[None])] = None


async def read_json(request: Request) -> tuple[Any, int]:
    """The body, and its size in bytes."""
    too_large = HTTPException(413, f"a request may be at most 8 MiB ({MAX_REQUEST_BYTES:,} bytes)")
    if int(request.headers.get("content-length", 0)) > MAX_REQUEST_BYTES:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "the request was cut short") from None
    return parse_json(bytes(body)), len(body)


def check_item_count(count: int) -> None:
    if count > MAX_ITEMS:
        raise HTTPException(413, f"a request may have at most {MAX_ITEMS:,} items, and this has {count:,} or more")


def weight_in_a_queue(items: list[Any], size: int) -> int:
    return size + _COST_OF_AN_ITEM * len(items)


async def read_items(request: Request) -> tuple[list[Any], int]:
    """The items, and what they weigh in a queue."""
    body, size = await read_json(request)
    items = body.get("items") if isinstance(body, dict) else body
    if not isinstance(items, list):
        raise InvalidInput('the body must be {"items": [...]}')
    check_item_count(len(items))
    return items, weight_in_a_queue(items, size)
