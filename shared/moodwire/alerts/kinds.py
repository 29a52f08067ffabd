"""The kinds of alert."""

from enum import StrEnum

from moodwire.errors import InvalidInput


class AlertKind(StrEnum):
    MOOD = "mood"  # a watch term turns negative
    VOLUME = "volume"  # a watch term's posts surge
    TOPIC = "topic"  # a detected topic breaks out


def parse_kinds(written: str, field: str) -> frozenset[AlertKind]:
    """`all`, or kinds with commas between them."""
    if written.lower() == "all":
        return frozenset(AlertKind)
    try:
        return frozenset(AlertKind(name.strip().lower()) for name in written.split(","))
    except ValueError:
        raise InvalidInput(f"{field} must be all, or any of {', '.join(AlertKind)} with commas between") from None
