"""The route for posts that are about the same thing as another."""

from dataclasses import replace
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import Response

from moodwire.models.router import Router
from moodwire.posts.fields import checked_name
from moodwire.text.lexicon import Lexicon
from moodwire.text.search import any_phrase
from moodwire.topics.terms import terms_of
from moodwire_services.gateway.filters import Filters
from moodwire_services.store.database import Database
from moodwire_services.store.finding import get_post, newest_first
from moodwire_services.store.selection import Selection
from moodwire_services.store.stored import StoredPost, StoredResult
from moodwire_services.store.topics import family
from moodwire_services.stream.languages import by_language
from moodwire_services.web.answers import Json

_NEWEST_POSTS = 5_000
_RELATED_POSTS = 2_000  # of its topic, and as many with its rarest words
_RAREST_WORDS = 3
_LEAST_SIMILARITY = 0.3


class SimilarQuery(Filters):
    limit: Annotated[int, Field(ge=1, le=100)] = 10


class SimilarPost(StoredResult):
    similarity: float


class SimilarPosts(BaseModel):
    posts_searched: int
    items: list[SimilarPost]


def routes(database: Database, models: Router) -> APIRouter:
    router = APIRouter(tags=["posts"])

    @router.get("/v1/posts/{post_id:path}/similar", response_model=SimilarPosts)
    def similar_posts(post_id: str, query: Annotated[SimilarQuery, Query()]) -> Response:
        """The selected posts whose word vectors are nearest to this post's, nearest first."""
        selection = query.selection(database)
        post = get_post(database, checked_name(post_id, "id") or "")
        if post is None:
            raise HTTPException(404, "no stored post has this id")
        lexicon = by_language(models, [post.result])[0].lexicon
        others = [] if "skipped" in post.result else _candidates(database, selection, post, lexicon)

        (vector,) = lexicon.vectors(lexicon.words([post.result["text"]]))
        similarities = np.zeros(len(others))
        for group in by_language(models, others):
            in_one_space = lexicon.vocabulary.in_shared_space and group.lexicon.vocabulary.in_shared_space
            if in_one_space or group.lexicon is lexicon:
                similarities[group.places] = group.lexicon.vectors(group.lexicon.words(group.texts)) @ vector
        nearest = np.argsort(-similarities, kind="stable")[: query.limit]
        nearest = nearest[similarities[nearest] >= _LEAST_SIMILARITY].tolist()
        items = [{**others[place], "similarity": round(float(similarities[place]), 4)} for place in nearest]
        return Json({"posts_searched": len(others), "items": items})

    return router


def _candidates(database: Database, selection: Selection, post: StoredPost, lexicon: Lexicon) -> list[StoredResult]:
    """Vectors are not stored, so only likely posts are read. Each text comes once."""
    found = list(newest_first(database, selection, _NEWEST_POSTS))
    if len(found) == _NEWEST_POSTS:
        (terms,) = terms_of([post.result["text"]], lexicon, post.result["lang"])
        rarest = sorted(filter(lexicon.knows, terms), key=lexicon.usual_share)[:_RAREST_WORDS]
        if rarest and selection.query is None:
            with_its_words = replace(selection, query=any_phrase(terms[term] for term in rarest))
            found += newest_first(database, with_its_words, _RELATED_POSTS)
        if post.result["topic_id"] and selection.topic_ids is None:
            of_its_topic = replace(selection, topic_ids=family(database, post.result["topic_id"]))
            found += newest_first(database, of_its_topic, _RELATED_POSTS)
    others = (other.result for other in found if other.id != post.id and "skipped" not in other.result)
    return list({other["text"]: other for other in others}.values())
