from dataclasses import dataclass

TRENDING = 1.5


@dataclass
class Topic:
    id: int
    mass: float  # its distinct posts, fading slowly
    recent_mass: float  # the same, fading fast
    born: float  # on the learner's clock, which counts half-lives


@dataclass
class Description:
    id: int
    name: str  # empty, with no terms, for a topic that is fading: it keeps the words that it had
    terms: list[str]
    live: bool
    trend: float  # its recent share of the stream over its usual share
