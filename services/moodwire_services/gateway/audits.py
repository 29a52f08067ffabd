"""Which reviews are a fair sample of a selection, and what they say of its shares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from moodwire.learning.audit import Audit, audit
from moodwire.posts.labels import CLASSES
from moodwire.posts.times import MINUTE
from moodwire.watch.terms import target_key
from moodwire_services.gateway.timeline import Extent
from moodwire_services.store import periods
from moodwire_services.store.database import AnyRow, Database
from moodwire_services.store.dimensions import LABEL_CODES, SKIPPED, base_label
from moodwire_services.store.draws import Draw, drawn_within, reviewed_draws
from moodwire_services.store.selection import Selection
from moodwire_services.store.stored import StoredPost, target_verdicts
from moodwire_services.store.tallies import tally

_LEAST_COVERED = 0.9  # of the selection's posts, the share that could have been drawn
_LEAST_REVIEWED = 0.85  # of a draw's first posts. With more left out, those that are in were picked


@dataclass(frozen=True)
class _Frame:
    """The part of a selection that its sample was drawn from."""

    since: int
    until: int
    last_seq: int | None = None

    def narrowed_to(self, draw: Draw) -> "_Frame":
        since, until = draw.selection.since, draw.selection.until
        return _Frame(
            self.since if since is None else max(self.since, since),
            self.until if until is None else min(self.until, until),
            draw.last_seq if self.last_seq is None else min(self.last_seq, draw.last_seq),
        )


@dataclass(frozen=True)
class _Review:
    post: StoredPost
    truth: int
    predicted: int  # by the frozen model, which has learnt from no review
    label: int  # the one that it has now


def audited(database: Database, extent: Extent) -> Audit | None:
    """A draw serves every selection within its own, and no other."""
    selection = extent.selection
    draws = [draw for draw in reviewed_draws(database) if _has_no_other_filter(draw.selection, selection)]
    if not draws:
        return None
    posts = sum(_base_counts(database, selection))
    retained_from = periods.expired_until(database, extent.since, extent.until) or extent.since
    frame = _Frame(retained_from + -retained_from % MINUTE, extent.until)
    counts = [0] * len(CLASSES)
    reviews: list[_Review] = []
    for draw in draws:
        narrower = frame.narrowed_to(draw)
        own = _reviews_of(database, draw, selection, narrower)
        narrower_counts = counts if narrower == frame else _frame_counts(database, selection, narrower)
        if own and sum(narrower_counts) >= _LEAST_COVERED * posts:
            frame, counts = narrower, narrower_counts
            reviews += own

    sample = list({review.post.id: review for review in reviews if _is_in(frame, review.post)}.values())
    if not sample:
        return None
    outside = posts - sum(counts)
    if (label := selection.value("label")) is not None:
        for review in sample:  # one that was relabelled has left the selection, but was drawn from it
            counts[review.predicted] += review.label != label
    found = audit([review.truth for review in sample], [review.predicted for review in sample], counts)
    return found and _widened(found, outside / (outside + sum(counts)))


def _has_no_other_filter(drawn_from: Selection, asked: Selection) -> bool:
    """Time is left to the frame."""
    same_target = drawn_from.topic in (None, asked.topic)
    # A label is towards the target, so with another target it is another filter.
    label_means_the_same = drawn_from.value("label") is None or drawn_from.topic == asked.topic
    return (
        same_target
        and label_means_the_same
        and drawn_from.query in (None, asked.query)
        and drawn_from.topic_ids in (None, asked.topic_ids)
        and set(drawn_from.values) <= set(asked.values)
    )


def _reviews_of(database: Database, draw: Draw, selection: Selection, frame: _Frame) -> list[_Review]:
    """Those of the draw's first posts, as far as nearly all were reviewed."""
    within = replace(selection.having(label=None), since=frame.since, until=frame.until)
    label = selection.value("label")
    reviews: list[_Review] = []
    drawn = fair_count = 0
    for post, labels in drawn_within(database, draw, within):
        verdict = target_verdicts(post.result)[selection.topic] if selection.topic else post.result
        shown = LABEL_CODES[verdict.get("uncorrected", verdict)["label"]]
        if base_label(verdict) == SKIPPED or label not in (None, shown):
            continue
        drawn += 1
        truth = _label_towards(labels, verdict["topic"], is_own=verdict["topic"] == post.result["topic"])
        if truth is not None:
            reviews.append(_Review(post, truth, base_label(verdict), LABEL_CODES[verdict["label"]]))
            if len(reviews) >= _LEAST_REVIEWED * drawn:
                fair_count = len(reviews)
    return reviews[:fair_count]


def _label_towards(labels: Sequence[AnyRow], target: str | None, *, is_own: bool) -> int | None:
    for row in labels:
        follows_the_own_verdict = is_own and row.own and not (row.topic and target)
        if target_key(row.topic or "") == target_key(target or "") or follows_the_own_verdict:
            return int(row.label)
    return None


def _is_in(frame: _Frame, post: StoredPost) -> bool:
    return frame.since <= post.identity.created_at < frame.until and post.seq <= (frame.last_seq or 0)


def _base_counts(database: Database, selection: Selection) -> list[int]:
    counts = [0] * len(CLASSES)
    for one in tally(database, selection, by=("base_label",)):
        if one.group[0] != SKIPPED:
            counts[one.group[0]] += one.posts
    return counts


def _frame_counts(database: Database, selection: Selection, frame: _Frame) -> list[int]:
    in_range = replace(selection, since=frame.since, until=frame.until)
    stored_later = _base_counts(database, replace(in_range, after_seq=frame.last_seq))
    return [every - later for every, later in zip(_base_counts(database, in_range), stored_later, strict=True)]


def _widened(found: Audit, unknown_share: float) -> Audit:
    """The posts that could not have been drawn may all be of a class, or none of them."""
    for share in found["shares"].values():
        share["low"] = round(share["low"] * (1 - unknown_share), 4)
        share["high"] = round(share["high"] * (1 - unknown_share) + unknown_share, 4)
    return found
