"""Counting a selection's posts that have a phrase, exactly as a search for it would."""

from dataclasses import replace
from typing import NamedTuple

import orjson
from sqlalchemy import select

from moodwire.text.search import any_phrase
from moodwire_services.store.bulk import in_one_cell
from moodwire_services.store.database import Database
from moodwire_services.store.selection import Selection, from_posts
from moodwire_services.store.tables import posts
from moodwire_services.store.tallies import tally, volume

_MOST_POSTS_READ = 20_000  # up to here, reading them once is quicker than a search for each phrase


class Matches(NamedTuple):
    posts: int
    copies: int  # among those


class PhraseSearch:
    def __init__(self, database: Database, selection: Selection) -> None:
        self._database = database
        self._selection = selection
        source = from_posts(selection, database.is_sqlite)
        query = select(posts.c.words, posts.c.copied).select_from(source.table).where(*source.conditions)
        cell = database.scalar(in_one_cell(query.limit(_MOST_POSTS_READ + 1), database.is_sqlite))
        self._rows: list[tuple[str, int]] = orjson.loads(cell or "[]")

    def __call__(self, phrase: str) -> Matches:
        query = any_phrase([phrase])
        if len(self._rows) <= _MOST_POSTS_READ:
            (wanted,) = query.alternatives[0].wanted
            found = [is_copy for words, is_copy in self._rows if wanted in words]
            return Matches(len(found), sum(found))
        if self._selection.query:
            query = query & self._selection.query
        tallies = tally(self._database, replace(self._selection, query=query), by=("copied",))
        return Matches(volume(tallies), volume(one for one in tallies if one.group[0]))
