"""Reading request bodies within the limits. Not by pydantic, since each item must fail on its own."""

from typing import Any

from fastapi import Request
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from moodwire.errors import InvalidInput
from moodwire.posts.fields import parse_json

MAX_REQUEST_BYTES = 8 * 1024 * 1024
MAX_ITEMS = 1_000
_COST_OF_AN_ITEM = 100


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


def limited(items: list[Any], size: int) -> tuple[list[Any], int]:
    """The items, and what they weigh in a queue."""
    if len(items) > MAX_ITEMS:
        raise HTTPException(413, f"a request may have at most {MAX_ITEMS:,} items, and this has {len(items):,}")
    return items, size + _COST_OF_AN_ITEM * len(items)


async def read_items(request: Request) -> tuple[list[Any], int]:
    body, size = await read_json(request)
    items = body.get("items") if isinstance(body, dict) else body
    if not isinstance(items, list):
        raise InvalidInput('the body must be {"items": [...]}')
    return limited(items, size)


def documented(schema: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


def items_of(schema: dict[str, Any]) -> dict[str, Any]:
    items = {"type": "array", "items": schema, "maxItems": MAX_ITEMS}
    return {"type": "object", "required": ["items"], "properties": {"items": items}}


POST_SCHEMA = {
    "type": "object",
    "required": ["text"],
    "properties": {
        "text": {"type": "string", "maxLength": 25_000, "examples": ["Love the screen, hate the battery"]},
        "topic": {"type": "string", "description": "What the sentiment is about.", "examples": ["battery"]},
        "id": {"type": "string", "examples": ["42"]},
        "created_at": {"type": "string", "format": "date-time"},
        "lang": {"type": "string", "examples": ["en"]},
    },
}
