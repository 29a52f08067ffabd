"""Routes that score posts and store nothing."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, Field, StrictInt, ValidationError
from starlette.responses import Response

from moodwire.analyzer import Analyzer
from moodwire.errors import InvalidInput
from moodwire.posts.post import Post, Refusal
from moodwire.posts.records import RecordReader
from moodwire.posts.result import Refused, Result
from moodwire_services.gateway.batching import Batcher
from moodwire_services.gateway.bodies import (
    MAX_ITEMS,
    PostIn,
    check_item_count,
    read_items,
    read_json,
    weight_in_a_queue,
)
from moodwire_services.gateway.filters import Parameters
from moodwire_services.stream.labelling import first_problem
from moodwire_services.web.answers import Json
from moodwire_services.web.openapi import body_of

_SMALL_REQUEST = 4_000  # bytes
_MOST_EXPLAINED = 100_000  # characters


class ScoringQuery(Parameters):
    explain: Annotated[bool, Field(description="Add the deciding words.")] = False


class BatchIn(BaseModel):
    items: Annotated[list[PostIn | str], Field(max_length=MAX_ITEMS)]


class BatchResults(BaseModel):
    results: list[Result | Refused]


class ClassificationParameters(BaseModel):
    top_k: Annotated[StrictInt, Field(ge=1)] | None = None


class ClassificationIn(BaseModel):
    inputs: str | list[str]
    parameters: ClassificationParameters | None = None


class LabelScore(BaseModel):
    label: str
    score: float


Explaining = Annotated[ScoringQuery, Query()]
_PLAIN = ScoringQuery()


def routes(analyzer: Analyzer, reader: RecordReader) -> APIRouter:
    router = APIRouter(tags=["scoring"])
    # Three lanes, so that a question about one post never queues behind a thousand or an explanation.
    small = Batcher[Post | Refusal](analyzer.score_events, threaded=False)
    large = Batcher[Post | Refusal](analyzer.score, threaded=True)
    explained = Batcher[Post | Refusal](partial(analyzer.score, explain=True), threaded=True, most_waiting=500_000)

    def one_post(item: Any) -> Post | Refusal:
        match reader(item, most=2):
            case [Post() | Refusal() as only]:
                return only
        return Refusal("this record does not hold exactly one post; /v1/posts takes every kind")

    async def score(posts: Sequence[Post | Refusal], size: int, query: ScoringQuery) -> Sequence[Any]:
        if not query.explain:
            return await (small if size <= _SMALL_REQUEST else large).submit(posts, size)
        if sum(len(post.text) for post in posts if isinstance(post, Post)) > _MOST_EXPLAINED:
            raise InvalidInput(f"explain takes at most {_MOST_EXPLAINED:,} characters a request")
        return await explained.submit(posts, size)

    @router.post("/v1/sentiment", response_model=Result, openapi_extra=body_of(PostIn))
    async def score_post(request: Request, query: Explaining = _PLAIN) -> Response:
        """Scores one post, as a whole or towards its topic."""
        body, size = await read_json(request)
        post = one_post(body)
        if isinstance(post, Refusal):
            raise InvalidInput(post.error)
        (result,) = await score([post], size, query)
        return Json(result)

    @router.post("/v1/sentiment/batch", response_model=BatchResults, openapi_extra=body_of(BatchIn))
    async def score_batch(request: Request, query: Explaining = _PLAIN) -> Response:
        """Scores posts in order. A bad item gets its own `error`."""
        items, size = await read_items(request)
        return Json({"results": await score([one_post(item) for item in items], size, query)})

    @router.post(
        "/v1/text-classification", response_model=list[list[LabelScore]], openapi_extra=body_of(ClassificationIn)
    )
    async def classify_texts(request: Request) -> Response:
        """Hugging Face's protocol: for each input, its labels with their scores, best first."""
        body, size = await read_json(request)
        if not isinstance(body, dict) or "inputs" not in body:
            raise InvalidInput('the body must be {"inputs": "text"}, or have a list of texts there')
        items = body["inputs"] if isinstance(body["inputs"], list) else [body["inputs"]]
        check_item_count(len(items))
        try:
            top_k = ClassificationParameters.model_validate(body.get("parameters") or {}).top_k
        except ValidationError as error:
            raise first_problem(error) from None
        posts = [one_post(item) for item in items]
        for post in posts:
            if isinstance(post, Refusal):
                raise InvalidInput(post.error)
        results = await score(posts, weight_in_a_queue(items, size), _PLAIN)
        return Json([_ranked(result)[:top_k] for result in results])

    return router


def _ranked(result: Result) -> list[dict[str, Any]]:
    # Clients read the first entry, so a skipped post needs one too; it must not look like a verdict.
    chances: Any = result["probabilities"] or {"skipped": 1.0}
    return [{"label": label, "score": chances[label]} for label in sorted(chances, key=chances.get, reverse=True)]
