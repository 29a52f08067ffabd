"""Putting people's labels in the place of the model's verdicts, and back."""

from collections import defaultdict
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from sqlalchemy import Connection, select

from moodwire.posts.labels import CLASSES, NEUTRAL
from moodwire.watch.terms import target_key
from moodwire_services.store.bulk import among
from moodwire_services.store.database import AnyRow
from moodwire_services.store.stored import StoredPost, StoredResult
from moodwire_services.store.tables import labels

_REPLACED = ("label", "score", "probabilities", "base_label", "skipped")


def with_corrections(connection: Connection, posts: Sequence[StoredPost]) -> list[StoredPost]:
    """The posts as their standing labels have them. A post that this leaves as it is comes back itself."""
    if not posts:
        return []
    query = (
        select(labels).where(among(connection, labels.c.post_id, [post.id for post in posts])).order_by(labels.c.seq)
    )
    by_post = defaultdict(list)
    for row in connection.execute(query):
        by_post[row.post_id].append(row)

    revised = []
    for post in posts:
        # A label is about a text, so it does not follow an edit to another.
        own = [row for row in by_post.get(post.id, ()) if row.digest == post.identity.digest]
        result = _corrected(post.result, own) if own or is_corrected(post.result) else post.result
        revised.append(post if result == post.result else post.with_result(result))
    return revised


def is_corrected(result: StoredResult) -> bool:
    return any("uncorrected" in verdict for verdict in (result, *result["targets"]))


def _corrected(stored: StoredResult, post_labels: Sequence[AnyRow]) -> StoredResult:
    result = deepcopy(stored)
    for verdict in (result, *result["targets"]):
        _restore(verdict)

    by_target = {target_key(row.topic or ""): row.label for row in post_labels}
    own_key = target_key(result["topic"] or "")
    for row in post_labels:
        # A post gains or loses its own target when watch terms change, and its correction stays with it.
        if row.own and not (own_key and row.topic):
            by_target.setdefault(own_key, row.label)

    for verdict in (result, *result["targets"]):
        label = by_target.get(target_key(verdict["topic"] or ""))
        if label is not None:
            _replace(verdict, label)
            result["corrected"] = True
    return result


def _replace(verdict: Any, label: int) -> None:
    uncorrected = {name: verdict[name] for name in _REPLACED if name in verdict}
    verdict.pop("base_label", None)
    verdict.pop("skipped", None)
    verdict.update(label=CLASSES[label], score=float(label - NEUTRAL), corrected=True, uncorrected=uncorrected)
    if "probabilities" in verdict:
        verdict["probabilities"] = {name: float(name == CLASSES[label]) for name in CLASSES}


def _restore(verdict: Any) -> None:
    verdict.pop("corrected", None)
    verdict.update(verdict.pop("uncorrected", {}))
