"""The route that says which phrases set a selection apart."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from moodwire.errors import InvalidInput
from moodwire.models.router import Router
from moodwire.posts.labels import CLASSES
from moodwire.text.names import parse_name
from moodwire.topics.phrases import PhraseCounts, distinctive
from moodwire_services.gateway.filters import Filters
from moodwire_services.gateway.summaries import Covered, covered
from moodwire_services.gateway.timeline import Extent
from moodwire_services.store.database import Database
from moodwire_services.store.finding import newest_first
from moodwire_services.store.selection import Selection
from moodwire_services.store.stored import StoredPost
from moodwire_services.store.watch import saved_terms
from moodwire_services.stream.languages import by_language

_POSTS_COMPARED = 3_000
_MOST_RIVALS = 10
_ROOM_FOR_OWN_NAME = 10


class PhraseQuery(Filters):
    limit: Annotated[int, Field(ge=1, le=500)] = 20
    against: Literal["rest", "rivals"] = "rest"


class Phrase(BaseModel):
    term: str
    count: int
    share: float
    rest_share: float
    rivals_share: float | None


class PhraseList(Covered):
    posts: int
    items: list[Phrase]


def routes(database: Database, models: Router) -> APIRouter:
    router = APIRouter(tags=["insights"])

    def phrases_in(posts: Iterable[StoredPost]) -> PhraseCounts:
        """A skipped post is left out: no lexicon knows its stop words."""
        return PhraseCounts(by_language(models, [post.result for post in posts if "skipped" not in post.result]))

    def phrases_of(selections: Sequence[Selection], left_out: Collection[int]) -> PhraseCounts:
        posts_each = 2 * _POSTS_COMPARED // max(len(selections), 1)
        posts = (post for selection in selections for post in newest_first(database, selection, posts_each))
        return phrases_in(post for post in posts if post.seq not in left_out)

    @router.get("/v1/terms")
    def list_phrases(query: Annotated[PhraseQuery, Query()]) -> PhraseList:
        """The phrases that set a selection apart: from the rest of its time, or from the other watch terms."""
        extent = Extent.of(database, query.selection(database))
        selection = extent.selection
        chosen = {post.seq: post for post in newest_first(database, selection, _POSTS_COMPARED)}
        inside = phrases_in(chosen.values())

        watched = {saved.term.key: saved.term for saved in saved_terms(database)} if selection.topic else {}
        rival_keys = [key for key in watched if key != selection.topic][:_MOST_RIVALS]
        if query.against == "rivals" and not rival_keys:
            raise InvalidInput("against=rivals needs a topic, and another watch term to compare it with")
        rivals = phrases_of([replace(selection, topic=key) for key in rival_keys], chosen)
        rest = rivals if query.against == "rivals" else phrases_of(_complement(selection), chosen)

        # A subject's own name sets its posts apart, and tells nobody anything.
        name = selection.topic or ""
        own_terms = inside.terms_in([name, *watched[name].spellings] if name in watched else [name])
        own_keys = set(map(_without_accents, own_terms))
        items = [
            Phrase(
                term=inside.spelling(phrase),
                count=inside.counts[phrase],
                share=round(inside.share(phrase), 4),
                rest_share=round(rest.share(phrase), 4),
                rivals_share=round(rivals.share(phrase), 4) if rivals.posts else None,
            )
            for phrase in distinctive(inside, rest, query.limit + _ROOM_FOR_OWN_NAME + len(own_terms))
            if own_keys.isdisjoint(map(_without_accents, (*phrase, *inside.spelling(phrase).split())))
        ]
        return PhraseList(**covered(database, extent, needs_posts=True), posts=inside.posts, items=items[: query.limit])

    return router


def _without_accents(term: str) -> str:
    return parse_name(term).joined


def _complement(selection: Selection) -> list[Selection]:
    """The posts of the same time with another label or, where no label is chosen, all of that time."""
    whole = Selection(selection.since, selection.until)
    label = selection.value("label")
    if label is None:
        return [whole]
    return [whole.having(label=other) for other in range(len(CLASSES)) if other != label]
