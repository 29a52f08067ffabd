"""Which column is the text, the id and the author: by its name where that settles it, and else by its content."""

import re
from collections.abc import Sequence
from functools import lru_cache

from moodwire.posts.guessing.values import Column, Kind, name_words
from moodwire.posts.layout import SURE_NAMES, USUAL_NAMES, ambiguity, plain_name

_SINGULAR_TEXT_NAMES = [*USUAL_NAMES["text"], "hitsentence", "selftext", "textoriginal"]
_TEXT_NAMES = [*_SINGULAR_TEXT_NAMES, *(f"{name}s" for name in _SINGULAR_TEXT_NAMES)]
_TEXT_WORDS = frozenset(
    """
    text tweet tweets content body message msg post comment comments review sentence caption snippet feedback
    texto texte testo tekst comentario commentaire kommentar текст 内容 正文 评论 微博正文
    """.split()
)
# A column with one of these words is about the post or its author, or is another post.
_NOT_TEXT_WORDS = frozenset(
    """
    id ids url link type count length date time at created source title lang language location coord sentiment label
    user author name bio description quoted parent alt error score
    """.split()
)
_UNTOUCHED_WORDS = frozenset(("original", "raw", "full"))
_PROFILE_WORDS = frozenset("user author name bio location place address timezone source url reason".split())
_PROSE_SHARE = 0.5

_ID_NAMES = "idstr id tweetid commentid reviewid messageid postid statusid textid".split()
_OTHER_ID_NAMES = frozenset("cid uuid guid uri".split())
_POST_WORDS = frozenset(
    "tweet post status message msg comment review document doc mention item note object resource universal".split()
)
_LONG_ID = re.compile(r"[0-9]{9,20}")

_AUTHOR_NAMES = """
    author authorusername authorhandle username screenname userscreenname userusername userhandle twitterhandle
    user handle authorname authordisplayname ownerusername reviewer reviewername from sender account
    autor auteur autore usuario utilisateur utente benutzer
    """.split()
_PERSON_WORDS = frozenset("author user sender from owner poster commenter reviewer profile".split())
_NAMING_WORDS = frozenset("name screen display user username handle nick nickname by".split()) | _POST_WORDS
_AUTHOR_ID_NAMES = "authorid useridstr userid fromid".split()
_HANDLE = re.compile(r"@?[A-Za-z0-9_.]{1,30}")
_UNNAMED = re.compile(r"column [0-9]+")


def is_usual_text_name(name: str) -> bool:
    return plain_name(name) in _TEXT_NAMES


@lru_cache(maxsize=4096)
def is_text_name(name: str) -> bool:
    words = name_words(name)
    return is_usual_text_name(name) or (not _TEXT_WORDS.isdisjoint(words) and _NOT_TEXT_WORDS.isdisjoint(words))


def named(names: Sequence[str], columns: Sequence[Column]) -> list[Column]:
    """Best first."""
    return sorted((c for c in columns if c.plain_name in names), key=lambda column: names.index(column.plain_name))


def text_column(columns: Sequence[Column], *, by_content: bool) -> Column | None:
    usual = named(_TEXT_NAMES, columns)
    if sure := [column for column in usual if column.plain_name in SURE_NAMES]:
        twins = [column for column in sure if column.plain_name == sure[0].plain_name]
        return _the_only(twins) if len(twins) > 1 else next((column for column in sure if column.values), sure[0])
    wordy = [column for column in usual if column.share(Kind.WORD, Kind.PROSE) >= _PROSE_SHARE]
    # Beside a column with one of the plain names, `comments` and its like are something else.
    singular = [column for column in wordy if column.plain_name in USUAL_NAMES["text"]]
    if wordy:
        return _the_only(singular or wordy)
    alike = [c for c in columns if is_text_name(c.name) and c.share(Kind.WORD, Kind.PROSE) >= _PROSE_SHARE]
    prose = [column for column in alike if column.share(Kind.PROSE) >= _PROSE_SHARE]
    if alike:
        return _the_only([column for column in prose if column.mentions(_UNTOUCHED_WORDS)] or prose or alike)
    if fallback := [column for column in usual if column.plain_name in _SINGULAR_TEXT_NAMES]:
        return fallback[0]
    return _prose_column(columns) if by_content else None


def _prose_column(columns: Sequence[Column]) -> Column | None:
    if len(columns) == 1 and columns[0].kind in (Kind.WORD, Kind.PROSE):
        return columns[0]
    prose = [c for c in columns if c.share(Kind.PROSE) >= _PROSE_SHARE and not c.mentions(_PROFILE_WORDS)]
    varied = [column for column in prose if 2 * len(set(map(str, column.values))) > len(column.values)]
    return _the_only(varied or prose) if prose else None


def _the_only(columns: Sequence[Column]) -> Column:
    if any(column.cells != columns[0].cells for column in columns[1:]):
        raise ambiguity("text", (column.name for column in columns))
    return columns[0]


def id_column(columns: Sequence[Column], text: Column | None) -> Column | None:
    usual = named(_ID_NAMES, columns)
    if usual and usual[0].plain_name in ("idstr", "id"):
        return usual[0]
    alike = [column for column in columns if _is_named_like_an_id(column) or _holds_long_numbers(column, columns)]
    return next((column for column in (*usual, *alike) if _tells_posts_apart(column, text)), None)


def _is_named_like_an_id(column: Column) -> bool:
    *kind, last = column.words or ("",)
    return column.plain_name in _OTHER_ID_NAMES or (last == "id" and bool(kind) and _POST_WORDS.issuperset(kind))


def _holds_long_numbers(column: Column, columns: Sequence[Column]) -> bool:
    if not _UNNAMED.fullmatch(column.name) or not column.values:
        return False
    digits = [str(value) for value in column.values]
    could_be_the_time = len(digits[0]) in (10, 13) and not any(other.kind is Kind.TIME for other in columns)
    return all(map(_LONG_ID.fullmatch, digits)) and not could_be_the_time


def _tells_posts_apart(column: Column, text: Column | None) -> bool:
    """The `post_id` of a table of comments is that of the post that they are under."""
    if text is None:
        return True
    pairs = {(str(key), str(words)) for key, words in zip(column.cells, text.cells, strict=False) if key}
    return len({key for key, _ in pairs}) >= 0.9 * len(pairs)


def author_column(columns: Sequence[Column], text: Column | None) -> Column | None:
    if usual := named(_AUTHOR_NAMES, columns) or list(filter(_is_named_like_an_author, columns)):
        return next((column for column in usual if column.values), usual[0])
    handles = [
        column
        for column in columns
        if column is not text
        and (column.plain_name == "name" or _UNNAMED.fullmatch(column.name))
        and _holds_handles(column)
    ]
    return handles[0] if len(handles) == 1 else None


def _is_named_like_an_author(column: Column) -> bool:
    return column.mentions(_PERSON_WORDS) and (_PERSON_WORDS | _NAMING_WORDS).issuperset(column.words)


def _holds_handles(column: Column) -> bool:
    names = [str(value) for value in column.values]
    if column.kind is not Kind.WORD or not all(map(_HANDLE.fullmatch, names)):
        return False
    # With no name to go by, a label or a brand must not pass for a handle.
    is_varied = len(set(names)) > max(len(names) / 4, 1) and not all(name.isalpha() for name in names)
    return column.plain_name == "name" or is_varied


def author_id_column(columns: Sequence[Column]) -> Column | None:
    return next(iter(named(_AUTHOR_ID_NAMES, columns)), None)
