"""What the featurizer hands to the scorer."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from moodwire.arrays import Ints
from moodwire.models.interface import Inputs
from moodwire.posts.result import SkipReason


@dataclass
class Readings:
    """What one model is to read. A post's own reading is followed by one for each other watch term in it."""

    posts: Ints  # whose each reading is
    inputs: Inputs


@dataclass
class Features:
    # For each post:
    languages: list[str | None]
    skipped: list[SkipReason | None]
    targets: list[str | None]  # of its own verdict
    topic_ids: list[int | None]
    # For some posts:
    mentions: list[tuple[int, list[str]]]  # the watch terms that it has, in order
    excluded: list[int]  # its own target is a watch term that excludes it
    # By the model's fingerprint:
    readings: dict[str, Readings]
    # Features are interchangeable between featurizers that agree on these two.
    router_fingerprint: str
    watch_fingerprint: str

    @classmethod
    def joined(cls, parts: Sequence["Features"]) -> "Features":
        """The features of several batches, made alike, as those of one."""
        whole = cls([], [], [], [], [], [], {}, parts[0].router_fingerprint, parts[0].watch_fingerprint)
        readings: dict[str, list[Readings]] = {}
        for part in parts:
            first = len(whole.skipped)
            whole.languages += part.languages
            whole.skipped += part.skipped
            whole.targets += part.targets
            whole.topic_ids += part.topic_ids
            whole.mentions += [(first + post, terms) for post, terms in part.mentions]
            whole.excluded += [first + post for post in part.excluded]
            for model, own in part.readings.items():
                readings.setdefault(model, []).append(Readings(first + own.posts, own.inputs))
        for model, several in readings.items():
            inputs = {name: np.concatenate([one.inputs[name] for one in several]) for name in several[0].inputs}
            whole.readings[model] = Readings(np.concatenate([one.posts for one in several]), inputs)
        return whole
