"""What the X archive keeps beside `tweets.js`: the whole text of long posts, and whose archive it is."""

import html
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from moodwire.errors import InvalidInput
from moodwire.files.json_values import document_records
from moodwire.files.lines import Numbered
from moodwire.posts.platforms.plain import first
from moodwire.posts.times import SECOND, parse_time

_OPENING_MENTIONS = re.compile(r"(?:@\w+ )*")
_LETTERS_COMPARED = 20


def completed(records: Numbered, folder: Path) -> Numbered:
    account = next(_values(folder / "account.js", "account"), None)
    user = {"screen_name": first(account, "username"), "id_str": first(account, "accountId")}
    # A note does not name its post. They share the second of their writing, and their first words.
    notes: dict[int | None, list[str]] = {}
    for note in _values(folder / "note-tweet.js", "noteTweet"):
        if isinstance(text := first(note, "core.text"), str):
            notes.setdefault(_second(first(note, "createdAt")), []).append(text)
    for line, record in records:
        if isinstance(post := first(record, "tweet"), dict):
            if account:
                post.setdefault("user", user)
            if notes and (second := _second(post.get("created_at"))):
                _restore(post, [text for near in (0, -1, 1) for text in notes.get(second + near, ())])
        yield line, record


def _restore(post: dict[str, Any], notes: list[str]) -> None:
    cut = html.unescape(str(post.get("full_text")))
    mentions, opening = _parted(cut)
    for note in notes:
        own_mentions, rest = _parted(note)
        if rest[:_LETTERS_COMPARED] == opening[:_LETTERS_COMPARED]:
            post["full_text"] = (mentions or own_mentions) + rest
            return


def _parted(text: str) -> tuple[str, str]:
    """A reply opens with the handles that it answers, which its note leaves out."""
    end = found.end() if (found := _OPENING_MENTIONS.match(text)) else 0
    return text[:end], text[end:]


def _second(written: Any) -> int | None:
    with suppress(InvalidInput):
        return parse_time(written) // SECOND
    return None


def _values(path: Path, key: str) -> Iterator[Any]:
    if not path.is_file():
        return
    with path.open(encoding="utf-8-sig", errors="replace") as text:
        try:
            yield from (first(record, key) for _, record in document_records(text, lambda items: False))
        except InvalidInput as error:
            raise InvalidInput(f"{path.name} beside it: {error}") from None
