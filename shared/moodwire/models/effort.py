from enum import StrEnum


class Effort(StrEnum):
    """How much time a model may trade for accuracy. One that has no such choice ignores it."""

    LOW = "low"
    NORMAL = "normal"
    HIGH = "high"
