"""Routes for watch terms."""

from collections.abc import Iterable
from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.responses import Response

from moodwire.posts.fields import checked_name
from moodwire.watch.suggestions import Suggestion, count_tags, suggest_spellings
from moodwire.watch.terms import WatchTerm
from moodwire.watch.watchlist import Watchlist
from moodwire_services.gateway.bodies import read_json
from moodwire_services.gateway.filters import NO_PARAMETERS
from moodwire_services.store import watch
from moodwire_services.store.counters import Counter
from moodwire_services.store.database import Database
from moodwire_services.store.finding import get_posts, stored_between
from moodwire_services.store.stored import StoredResult
from moodwire_services.stream.followers import WatchFollower
from moodwire_services.stream.labelling import first_problem
from moodwire_services.stream.rescoring import Rescorer
from moodwire_services.stream.suggestions import MissedSpellings
from moodwire_services.web.openapi import body_of

_POSTS_AT_ONCE = 20_000  # the newest are filled in before the answer; a worker does the rest
_EXAMPLES = 5
_READ_ONLY_FIELDS = ("name", "filling_in", "suggestions")  # so that a term can be put back as it was got


class TermIn(BaseModel):
    model_config = ConfigDict(extra="forbid")

    spellings: list[str] | None = None
    exclude: list[str] | None = None


class MissedSpelling(BaseModel):
    spelling: str
    posts: Annotated[int, Field(description="Of those searched: the newest on saving, and a sample in the list.")]


class Term(BaseModel):
    name: str
    spellings: list[str]
    exclude: list[str]
    suggestions: Annotated[list[MissedSpelling], Field(description="Tags like it, in posts that it does not match.")]


class ListedTerm(Term):
    filling_in: bool


class TermList(BaseModel):
    items: list[ListedTerm]


class SavedTerm(Term):
    posts_searched: int
    matches: int
    examples: list[StoredResult]


def routes(database: Database, rescorer: Rescorer, follower: WatchFollower) -> APIRouter:
    router = APIRouter(tags=["watch terms"], dependencies=NO_PARAMETERS)
    missed_spellings = MissedSpellings(database)

    @router.get("/v1/watch")
    def list_terms() -> TermList:
        saved = watch.saved_terms(database)
        missed = missed_spellings([one.term for one in saved if one.unfilled_to is None])
        items = [
            ListedTerm(
                **vars(one.term),
                suggestions=_listed(missed.get(one.term.key, ())),
                filling_in=one.unfilled_to is not None,
            )
            for one in saved
        ]
        return TermList(items=items)

    @router.put("/v1/watch/{name:path}", openapi_extra=body_of(TermIn, required=False))
    async def save_term(name: str, request: Request) -> SavedTerm:
        """Follows a subject, fills in its past, and shows what it matches and what it may be missing."""
        has_body = request.headers.get("content-length", "0") != "0" or "transfer-encoding" in request.headers
        body, _ = await read_json(request) if has_body else ({}, 0)
        return await run_in_threadpool(save_and_fill, _read_term(name, body))

    def save_and_fill(term: WatchTerm) -> SavedTerm:
        Watchlist([term])  # refuses a spelling that could never match
        with rescorer.filling_in:
            watch.save_term(database, term)
            saved = [one for one in watch.saved_terms(database) if one.term == term]
            newest = database.counter(Counter.POSTS)
            recent = stored_between(database, newest - _POSTS_AT_ONCE, newest)
            matching = rescorer.fill_in({term.key}, recent)
            for one in saved:
                watch.mark_unfilled(database, one, max(newest - _POSTS_AT_ONCE, 0))

        examples = get_posts(database, [post.id for post in matching[-_EXAMPLES:]]).values()
        matched = {post.seq for post in matching}
        unmatched_tags = count_tags(post.result["text"] for post in recent if post.seq not in matched)
        return SavedTerm(
            **vars(term),
            suggestions=_listed(suggest_spellings(term, unmatched_tags)),
            posts_searched=len(recent),
            matches=len(matching),
            examples=[post.result for post in sorted(examples, key=lambda post: -post.seq)],
        )

    @router.delete("/v1/watch/{name:path}", status_code=204)
    def delete_term(name: str) -> Response:
        """Stops following a subject. Its past results stay."""
        if not watch.delete_term(database, checked_name(name, "name") or ""):
            raise HTTPException(404, "no watch term has this name")
        follower.refresh()
        return Response(status_code=204)

    return router


def _read_term(name: str, body: object) -> WatchTerm:
    if isinstance(body, dict):
        body = {field: value for field, value in body.items() if field not in _READ_ONLY_FIELDS}
    try:
        given = TermIn.model_validate(body)
    except ValidationError as error:
        raise first_problem(error) from None
    return WatchTerm(name.strip(), tuple(given.spellings or ()), tuple(given.exclude or ()))


def _listed(suggestions: Iterable[Suggestion]) -> list[MissedSpelling]:
    return [MissedSpelling(spelling=one.spelling, posts=one.posts) for one in suggestions]
