"""Routes that score posts and store nothing."""

from collections.abc import Sequence
from typing import Any

from fastapi import APIRouter, Request
from starlette.responses import Response

from moodwire.errors import InvalidInput
from moodwire.posts.post import Post, Refusal
from moodwire.posts.records import RecordReader
from moodwire.posts.result import Result
from moodwire_services.gateway.batching import Batcher
from moodwire_services.gateway.bodies import POST_SCHEMA, documented, items_of, limited, read_items, read_json
from moodwire_services.replica import Replica
from moodwire_services.web.answers import Json

_SMALL_REQUEST = 4_000
_MOST_EXPLAINED = 100_000
_EXPLAIN = {"name": "explain", "in": "query", "schema": {"type": "boolean"}, "description": "Add the deciding words."}
_HUGGING_FACE_SCHEMA = {
    "type": "object",
    "required": ["inputs"],
    "properties": {"inputs": {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}},
}


def scoring_routes(replica: Replica, reader: RecordReader) -> APIRouter:
    router, analyzer = APIRouter(tags=["scoring"]), replica.analyzer
    # Three lanes, so that a question about one post never queues behind a thousand or an explanation.
    small = Batcher[Post | Refusal](analyzer.score_events, threaded=False)
    large = Batcher[Post | Refusal](analyzer.score, threaded=True)
    explained = Batcher[Post | Refusal](
        lambda posts: analyzer.score(posts, explain=True), threaded=True, most_waiting=500_000
    )

    def one_post(item: Any) -> Post | Refusal:
        match reader(item):
            case [Post() | Refusal() as only]:
                return only
        return Refusal("this record does not hold exactly one post; /v1/posts takes every kind")

    async def score(request: Request, posts: Sequence[Post | Refusal], size: int) -> Sequence[Result]:
        if request.scope["query_string"] and request.query_params.get("explain", "").lower() in ("true", "1", "yes"):
            if sum(len(post.text) for post in posts if isinstance(post, Post)) > _MOST_EXPLAINED:
                raise InvalidInput(f"explain takes at most {_MOST_EXPLAINED:,} characters a request")
            return await explained.submit(posts, size)
        return await (small if size <= _SMALL_REQUEST else large).submit(posts, size)

    @router.post("/v1/sentiment", openapi_extra={**documented(POST_SCHEMA), "parameters": [_EXPLAIN]})
    async def sentiment(request: Request) -> Response:
        """Scores one post, as a whole or towards its topic."""
        body, size = await read_json(request)
        if isinstance(post := one_post(body), Refusal):
            raise InvalidInput(post.error)
        return Json((await score(request, [post], size))[0])

    @router.post("/v1/sentiment/batch", openapi_extra={**documented(items_of(POST_SCHEMA)), "parameters": [_EXPLAIN]})
    async def sentiment_batch(request: Request) -> Response:
        """Scores posts in order. A bad item gets its own `error`."""
        items, size = await read_items(request)
        return Json({"results": await score(request, [one_post(item) for item in items], size)})

    @router.post("/v1/text-classification", openapi_extra=documented(_HUGGING_FACE_SCHEMA))
    async def text_classification(request: Request) -> Response:
        """Hugging Face's protocol: for each input, its labels with their scores, best first."""
        body, size = await read_json(request)
        if not isinstance(body, dict) or "inputs" not in body:
            raise InvalidInput('the body must be {"inputs": "text"}, or have a list of texts there')
        items, size = limited(body["inputs"] if isinstance(body["inputs"], list) else [body["inputs"]], size)
        top_k = body["parameters"].get("top_k") if isinstance(body.get("parameters"), dict) else None
        if top_k is not None and (type(top_k) is not int or top_k < 1):
            raise InvalidInput("top_k must be a whole number from 1")
        posts = [one_post(item) for item in items]
        if refused := next((post for post in posts if isinstance(post, Refusal)), None):
            raise InvalidInput(refused.error)
        return Json([_ranked(result)[:top_k] for result in await score(request, posts, size)])

    return router


def _ranked(result: Result) -> list[dict[str, Any]]:
    # Clients read the first entry, so a skipped post needs one too; it must not look like a verdict.
    chances = result["probabilities"] or {"skipped": 1.0}
    return [
        {"label": label, "score": chances[label]} for label in sorted(chances, key=chances.__getitem__, reverse=True)
    ]
