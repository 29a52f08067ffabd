"""A post as the store holds it."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any, NotRequired

import orjson

from moodwire.posts.post import Post
from moodwire.posts.result import Result, Verdict
from moodwire.posts.times import format_time
from moodwire.watch.terms import target_key

OPENING_CHARACTERS = 30


class StoredResult(Result):
    """A result with its post, as queries and the `scored` topic give it."""

    text: str
    created_at: str
    stated_created_at: NotRequired[str]  # a time in the future, in place of which the post's arrival counts
    edited_at: NotRequired[str]
    author: NotRequired[str]
    author_id: NotRequired[str]
    repost_of: NotRequired[str]
    copy_of: NotRequired[str]  # the id of the post that it nearly repeats
    muted: NotRequired[bool]  # its author is


@dataclass(slots=True)
class Identity:
    """What tells a resend from an edit, and both from another post under the same id. It outlasts the post."""

    version: int
    digest: int | None  # of the text; None where a deletion came before its post
    first_digest: int | None  # of the text before any edit, if that was seen
    created_at: int
    dated: bool  # whether `created_at` is the post's own, and not its arrival
    deleted: bool = False


@dataclass(slots=True)
class StoredPost:
    """An expired post has only the parts of its result that it counts by, and no document."""

    id: str
    identity: Identity
    result: StoredResult
    document: bytes  # the result as JSON
    base_model: str  # changes with the models and their effort, but not with a head
    author: int | None  # these three are digests
    author_id: int | None
    repost_of: int | None
    arrived_at: int = 0
    asked_topic: str | None = None
    declared_lang: str | None = None
    words: str = ""  # the fingerprints that search goes by
    seq: int = 0  # in commit order; 0 until it is stored, and once it has expired

    @classmethod
    def of_row(cls, row: Any) -> "StoredPost":
        return cls(
            id=row.id,
            identity=identity_of(row),
            result=orjson.loads(row.document),
            document=row.document.encode(),
            base_model=row.base_model,
            author=row.author,
            author_id=row.author_id,
            repost_of=row.repost_of,
            arrived_at=row.arrived_at,
            asked_topic=row.asked_topic,
            declared_lang=row.declared_lang,
            words=row.words,
            seq=row.seq,
        )

    @property
    def has_expired(self) -> bool:
        return not self.document

    def as_post(self) -> Post:
        """For scoring it again."""
        return Post(self.result["text"], self.id, self.asked_topic, lang=self.declared_lang)

    def with_result(self, result: StoredResult) -> "StoredPost":
        return replace(self, result=result, document=b"" if self.has_expired else orjson.dumps(result))

    def without(self, field: str) -> "StoredPost":
        rest: Any = {name: value for name, value in self.result.items() if name != field}
        return self.with_result(rest)

    def dated_at(self, created_at: int) -> "StoredPost":
        dated = replace(self, identity=replace(self.identity, created_at=created_at, dated=True))
        return dated.with_result({**self.result, "created_at": format_time(created_at)})


def identity_of(row: Any) -> Identity:
    return Identity(row.version, row.digest, row.first_digest, row.created_at, row.dated)


def digest_of(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), signed=True)


def author_digest(author: str) -> int:
    """An author is the same in any case, with or without the @."""
    return digest_of(f"@{author.removeprefix('@').casefold()}")


def original_digest(repost_of: str) -> int:
    """A repost names its original by id or, in the form `RT @name`, by author."""
    return author_digest(repost_of) if repost_of.startswith("@") else digest_of(repost_of)


def quoted_text(result: StoredResult) -> str | None:
    """What follows `RT @name: `."""
    return result["text"].partition(": ")[2] if result.get("repost_of", "").startswith("@") else None


def opening_digest(text: str | None) -> int | None:
    """A repost may cut its original short, but not so short."""
    return digest_of(text[:OPENING_CHARACTERS]) if text else None


def target_verdicts(result: Result) -> dict[str, Verdict]:
    """By key, the verdict towards each target that a post counts for."""
    found = {target_key(verdict["topic"] or ""): verdict for verdict in result["targets"]}
    if result["topic"] and not result.get("excluded"):
        found.setdefault(target_key(result["topic"]), result)
    return found


def towards(result: StoredResult, key: str | None) -> StoredResult:
    """The result with its verdict towards this target in the place of its own."""
    verdict = target_verdicts(result).get(key or "")
    if verdict is None or target_key(result["topic"] or "") == key:
        return result
    return {
        **result,
        "topic": verdict["topic"],
        "label": verdict["label"],
        "score": verdict["score"],
        "probabilities": None,
    }
