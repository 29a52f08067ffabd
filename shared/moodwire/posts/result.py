"""What scoring gives. These are typed dicts, so that they can be indexed, written as JSON and put in a DataFrame."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from moodwire.posts.labels import Emotion, LabelName
from moodwire.posts.post import Refusal

SkipReason = Literal["empty", "language"]


class Probabilities(TypedDict):
    negative: float
    neutral: float
    positive: float


class Uncorrected(TypedDict):
    """What the model said, before a person's label took its place."""

    label: LabelName | None
    score: float | None
    probabilities: NotRequired[Probabilities | None]
    base_label: NotRequired[LabelName]
    skipped: NotRequired[SkipReason]


class Verdict(TypedDict):
    """The sentiment of one post towards a target or, where `topic` is null, as a whole. A skipped post has none."""

    topic: str | None
    label: LabelName | None
    score: float | None
    base_label: NotRequired[LabelName]  # the model's label before any feedback, where that is another
    corrected: NotRequired[bool]  # on a stored post: this verdict, or one under its `targets`, is a person's
    uncorrected: NotRequired[Uncorrected]


class DecidingWord(TypedDict):
    """`weight` is the log-odds that the label loses without this word. Offsets count code points."""

    text: str
    start: int
    end: int
    weight: float


class Result(Verdict):
    """A post's own verdict, with one for each watch term that it mentions under `targets`."""

    id: str | None
    probabilities: Probabilities | None
    targets: list[Verdict]
    topic_id: int | None
    lang: str | None
    emotion: Emotion | None
    model: str
    skipped: NotRequired[SkipReason]
    excluded: NotRequired[bool]  # `topic` names a watch term, and the post has one of that term's exclusions
    meta: NotRequired[dict[str, Any]]
    explanation: NotRequired[list[DecidingWord]]
    topic_name: NotRequired[str]


class Refused(TypedDict):
    """Stands in the place of a record that could not be read."""

    id: str | None
    label: None
    error: str
    line: NotRequired[int]


class Deleted(TypedDict):
    """Stands in the place of a deletion."""

    id: str | None
    deleted: Literal[True]
    author: NotRequired[str]  # whose posts are all deleted; `id` is then null


Outcome = Result | Refused | Deleted


def refused(refusal: Refusal) -> Refused:
    outcome: Refused = {"id": refusal.id, "label": None, "error": refusal.error}
    if refusal.line is not None:
        outcome["line"] = refusal.line
    return outcome
