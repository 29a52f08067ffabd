"""The route that says which phrases set a selection apart."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from moodwire.errors import InvalidInput
from moodwire.models.router import Router
from moodwire.posts.labels import CLASSES
from moodwire.text.names import parse_name
from moodwire.topics import phrases
from moodwire.topics.phrases import LEAST_POSTS, PhraseCounts, distinctive, risen
from moodwire_services.gateway.filters import Filters
from moodwire_services.gateway.summaries import Covered, covered, has_expired_posts
from moodwire_services.gateway.timeline import Extent
from moodwire_services.store.database import Database
from moodwire_services.store.finding import newest_first
from moodwire_services.store.phrase_search import Matches, PhraseSearch
from moodwire_services.store.selection import Selection
from moodwire_services.store.stored import StoredPost
from moodwire_services.store.watch import saved_terms
from moodwire_services.stream.languages import by_language

_POSTS_COMPARED = 3_000
_POSTS_ALIKE = 1_000
_MOST_RIVALS = 10
_SPARE_PHRASES = 50  # for those that turn out to be the term's own name, or that no search would find


class PhraseQuery(Filters):
    limit: Annotated[int, Field(ge=1, le=500)] = 20
    against: Literal["rest", "rivals", "previous"] = "rest"


class Phrase(BaseModel):
    term: str
    count: Annotated[int, Field(description="The posts that these filters find with `q` as the term in quotes.")]
    copies: Annotated[int, Field(description="How many of those are copies, which neither rank it nor enter a share.")]
    share: Annotated[float, Field(description="Of the posts compared, those that have it in any inflection.")]
    rest_share: Annotated[float, Field(description="The same, of the posts that they were compared against.")]
    rivals_share: float | None


class PhraseList(Covered):
    posts: Annotated[int, Field(description="How many distinct posts of the selection were compared.")]
    items: list[Phrase]


def routes(database: Database, models: Router) -> APIRouter:
    router = APIRouter(tags=["insights"])

    def newest(selection: Selection, count: int) -> Iterator[StoredPost]:
        """A campaign counts once, unless it is the copies that were asked for."""
        return newest_first(database, selection.having(copied=selection.value("copied") or 0), count)

    def phrases_in(posts: Iterable[StoredPost]) -> PhraseCounts:
        """A skipped post is left out: no lexicon knows its stop words."""
        return PhraseCounts(by_language(models, [post.result for post in posts if "skipped" not in post.result]))

    def phrases_of(selections: Sequence[Selection], left_out: Collection[int], most: int) -> PhraseCounts:
        posts = (post for selection in selections for post in newest(selection, most // len(selections)))
        return phrases_in(post for post in posts if post.seq not in left_out)

    @router.get("/v1/terms")
    def list_phrases(query: Annotated[PhraseQuery, Query()]) -> PhraseList:
        """The phrases that set a selection apart: from the rest of its time, other watch terms, or the time before."""
        extent = Extent.of(database, query.selection(database))
        selection = extent.selection
        watched = {saved.term.key: saved.term for saved in saved_terms(database)} if selection.topic else {}
        rival_keys = [key for key in watched if key != selection.topic][:_MOST_RIVALS]
        if query.against == "rivals" and not rival_keys:
            raise InvalidInput("against=rivals needs a topic, and another watch term to compare it with")
        if query.against == "previous" and not (query.since or query.window):
            raise InvalidInput("against=previous needs window or since, to compare with as long a time before it")

        chosen = {post.seq: post for post in newest(selection, _POSTS_COMPARED)}
        inside = phrases_in(chosen.values())
        rivals = phrases_of([replace(selection, topic=key) for key in rival_keys], chosen, 2 * _POSTS_COMPARED)
        most = query.limit + _SPARE_PHRASES
        coverage = covered(database, extent, needs_posts=True)
        if query.against == "previous":
            before = replace(selection, since=2 * extent.since - extent.until, until=extent.since)
            coverage["partial"] |= has_expired_posts(database, before)
            rest = phrases_of([before], chosen, 2 * _POSTS_COMPARED)
            ranked = risen(inside, rest, most)
        elif query.against == "rivals":
            rest = rivals
            ranked = distinctive(inside, rest, most)
        else:
            whole = Selection(selection.since, selection.until).having(muted=selection.value("muted"))
            label = selection.value("label")
            rest = phrases_of(_with_other_labels(whole, label) or [whole], chosen, 2 * _POSTS_COMPARED)
            alike = [phrases_of([other], chosen, _POSTS_ALIKE) for other in _with_other_labels(selection, label)]
            ranked = distinctive(inside, rest, most, alike)

        name = selection.topic or ""
        ranked = _without_names(ranked, inside, [name, *watched[name].spellings] if name in watched else [name])
        items = [
            Phrase(
                term=inside.spelling(phrase),
                count=matches.posts,
                copies=matches.copies,
                share=round(inside.share(phrase), 4),
                rest_share=round(rest.share(phrase), 4),
                rivals_share=round(rivals.share(phrase), 4) if rivals.posts else None,
            )
            for phrase, matches in islice(_searchable(ranked, inside, PhraseSearch(database, selection)), query.limit)
        ]
        return PhraseList(**coverage, posts=inside.posts, items=items)

    return router


def _with_other_labels(selection: Selection, label: int | None) -> list[Selection]:
    others = [] if label is None else [other for other in range(len(CLASSES)) if other != label]
    return [selection.having(label=other) for other in others]


def _without_names(ranked: list[phrases.Phrase], inside: PhraseCounts, names: Sequence[str]) -> list[phrases.Phrase]:
    """A subject's own name sets its posts apart, and tells nobody anything."""
    own_keys = set(map(_without_accents, (*names, *inside.terms_in(names))))

    def forms(phrase: phrases.Phrase) -> Iterator[str]:
        spelling = inside.spelling(phrase)
        return map(_without_accents, (*phrase, spelling, *spelling.split()))

    return [phrase for phrase in ranked if own_keys.isdisjoint(forms(phrase))]


def _without_accents(term: str) -> str:
    return parse_name(term).joined


def _searchable(
    ranked: Iterable[phrases.Phrase], inside: PhraseCounts, search: PhraseSearch
) -> Iterator[tuple[phrases.Phrase, Matches]]:
    """A phrase that is only ever part of a hashtag would lead to no posts."""
    for phrase in ranked:
        matches = search(inside.spelling(phrase))
        if matches.posts >= LEAST_POSTS:
            yield phrase, matches
