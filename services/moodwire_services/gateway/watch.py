"""Routes for watch terms."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import Response

from moodwire.errors import InvalidInput
from moodwire.watch.suggestions import suggest_spellings
from moodwire.watch.terms import WatchTerm
from moodwire.watch.watchlist import Watchlist
from moodwire.posts.fields import checked_name
from moodwire_services.gateway.bodies import documented, read_json
from moodwire_services.replica import Replica
from moodwire_services.rescoring import fill_in
from moodwire_services.store import watch
from moodwire_services.store.selection import get_post, stored_between
from moodwire_services.web.answers import Json

_POSTS_AT_ONCE = 20_000  # the newest are filled in before the answer; a worker does the rest
_EXAMPLES = 5
_PHRASES = {"type": "array", "items": {"type": "string"}}
_SCHEMA = {"type": "object", "properties": {"spellings": _PHRASES, "exclude": _PHRASES}, "additionalProperties": False}


def watch_routes(replica: Replica) -> APIRouter:
    router, database, lexicon = APIRouter(tags=["watch terms"]), replica.database, replica.model.lexicon

    @router.get("/v1/watch")
    def terms() -> Response:
        saved = watch.saved_terms(database)
        return Json({"items": [{**asdict(one.term), "filling_in": one.unfilled_to is not None} for one in saved]})

    @router.put("/v1/watch/{name:path}", openapi_extra=documented(_SCHEMA))
    async def save(name: str, request: Request) -> Response:
        """Follows a subject, fills in its past, and shows what it matches and what it may be missing."""
        has_body = request.headers.get("content-length", "0") != "0" or "transfer-encoding" in request.headers
        term = _term(name, (await read_json(request))[0] if has_body else {})
        return Json(await run_in_threadpool(save_and_fill, term))

    def save_and_fill(term: WatchTerm) -> dict[str, Any]:
        Watchlist([term], lexicon)  # refuses a spelling that could never match
        watch.save_term(database, term)
        replica.refresh()
        newest = database.counter("posts")
        recent = stored_between(database, newest - _POSTS_AT_ONCE, newest)
        matching = fill_in(replica, term, recent)
        examples = (get_post(database, post.result["id"]) for post in matching[: -_EXAMPLES - 1 : -1])
        matched = {post.seq for post in matching}
        return {
            **asdict(term),
            "posts_searched": len(recent),
            "matches": len(matching),
            "examples": [post.result for post in examples if post],
            "suggestions": suggest_spellings(
                term, (post.result["text"] for post in recent if post.seq not in matched), lexicon
            ),
        }

    @router.delete("/v1/watch/{name:path}", status_code=204)
    def forget(name: str) -> Response:
        """Stops following a subject. Its past results stay."""
        if not watch.delete_term(database, checked_name(name, "name") or ""):
            raise HTTPException(404, "no watch term has this name")
        replica.refresh()
        return Response(status_code=204)

    return router


def _term(name: str, body: Any) -> WatchTerm:
    if not isinstance(body, dict) or body.keys() - {"name", "spellings", "exclude", "filling_in"}:
        raise InvalidInput('the body may have only "spellings" and "exclude"')
    spellings, exclude = (body.get(field) or [] for field in ("spellings", "exclude"))
    if not isinstance(spellings, list) or not isinstance(exclude, list):
        raise InvalidInput("spellings and exclude must be arrays of strings")
    return WatchTerm(name.strip(), tuple(spellings), tuple(exclude))
