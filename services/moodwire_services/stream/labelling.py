"""Reading people's labels, whether they come by REST or Kafka."""

import hashlib
from collections.abc import Collection, Sequence
from typing import Annotated, Any

import orjson
from pydantic import BaseModel, BeforeValidator, Field, StrictBool, ValidationError, ValidationInfo

from moodwire.errors import InvalidInput
from moodwire.posts.fields import checked_name, checked_text, type_name
from moodwire.posts.labels import CLASSES, LabelName, parse_label
from moodwire.text.repair import repair
from moodwire.watch.terms import target_key
from moodwire_services.store.database import Database
from moodwire_services.store.draws import Draw, latest_draws
from moodwire_services.store.feedback import LoggedLabel
from moodwire_services.store.finding import get_posts
from moodwire_services.store.stored import StoredPost, digest_of, towards


def _checked_name(value: object, field: ValidationInfo) -> str | None:
    return checked_name(value, str(field.field_name))


def _repaired_text(value: object) -> str | None:
    """As a post's is, so that a label and its post have one text."""
    return None if value is None else checked_text(repair(checked_text(value)))


Name = Annotated[str | None, BeforeValidator(_checked_name)]


class LabelIn(BaseModel):
    """A person's label for a stored post, which it also corrects, or for a text."""

    label: Annotated[LabelName, BeforeValidator(lambda value: CLASSES[parse_label(value)])]
    post_id: Name = None
    text: Annotated[str | None, BeforeValidator(_repaired_text)] = None
    topic: Annotated[Name, Field(description="Default: what the post was scored, or handed out, towards.")] = None
    id: Name = None
    review: Annotated[StrictBool, Field(description="True if the post was drawn at random, and not picked.")] = False
    fair: Annotated[StrictBool, Field(description="False if it was drawn from only part of the stream.")] = True


class LabelReader:
    def __init__(self, database: Database, classes: Collection[str]) -> None:
        self._database = database
        self._classes = classes

    def __call__(self, items: Sequence[Any]) -> list[LoggedLabel | InvalidInput]:
        """Each item fails on its own."""
        given = [_validated(item) for item in items]
        post_ids = {one.post_id for one in given if isinstance(one, LabelIn) and one.post_id}
        posts = get_posts(self._database, post_ids) if post_ids else {}
        draws = latest_draws(self._database, post_ids) if post_ids else {}
        return [
            one
            if isinstance(one, InvalidInput)
            else self._read(one, posts.get(one.post_id or ""), draws.get(one.post_id or ""))
            for one in given
        ]

    def _read(self, given: LabelIn, post: StoredPost | None, draw: Draw | None) -> LoggedLabel | InvalidInput:
        if given.label not in self._classes:
            return InvalidInput(f"this model has no class {given.label}")
        if post and given.text in (None, post.result["text"]):
            return _post_label(given, post, draw if given.review else None)
        if given.text is None and given.post_id:
            return InvalidInput(f"no stored post has the id {given.post_id}; send its text instead")
        if given.text is None:
            return InvalidInput("a label needs text or post_id")
        if not given.text.strip():
            return InvalidInput("text is empty, so there is nothing to learn")
        label = CLASSES.index(given.label)
        return LoggedLabel(
            id=given.id or _default_id(given.text, given.topic, label),
            text=given.text,
            digest=digest_of(given.text),
            topic=given.topic,
            label=label,
            review=given.review,
            fair=given.review and given.fair,
        )


def first_problem(error: ValidationError) -> InvalidInput:
    problem = error.errors()[0]
    cause = problem.get("ctx", {}).get("error")
    field = ".".join(map(str, problem["loc"])) or "the body"
    return cause if isinstance(cause, InvalidInput) else InvalidInput(f"{field}: {problem['msg']}")


def _validated(item: Any) -> LabelIn | InvalidInput:
    if not isinstance(item, dict):
        return InvalidInput(f"a label must be an object, not {type_name(item)}")
    try:
        return LabelIn.model_validate({"label": None, **item})  # so that a missing label is told the classes
    except ValidationError as error:
        return first_problem(error)


def _post_label(given: LabelIn, post: StoredPost, draw: Draw | None) -> LoggedLabel | InvalidInput:
    text = post.result["text"]
    if not text.strip():
        return InvalidInput("text is empty, so there is nothing to learn")
    topic = given.topic
    if "topic" not in given.model_fields_set:
        topic = towards(post.result, draw.selection.topic if draw else None)["topic"]
    label = CLASSES.index(given.label)
    return LoggedLabel(
        id=given.id or _default_id(text, topic, label, post.id),
        text=text,
        digest=post.identity.digest or 0,
        topic=topic,
        label=label,
        post_id=post.id,
        lang=post.result["lang"],
        own=target_key(topic or "") == target_key(post.result["topic"] or ""),
        review=given.review,
        fair=given.review and given.fair and (draw is None or draw.is_of_the_whole_stream),
    )


def _default_id(*parts: object) -> str:
    return hashlib.sha256(orjson.dumps(parts)).hexdigest()[:24]
