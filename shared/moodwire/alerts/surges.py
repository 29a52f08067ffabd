"""Finding where a subject has far more posts than it should."""

from dataclasses import dataclass


@dataclass
class Surge:
    since: int
    until: int
    lasted_until: int
    posts: int
    expected: float  # the posts that it would have had at its usual rate
    p_value: float
