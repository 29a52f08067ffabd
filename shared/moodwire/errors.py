class MoodwireError(Exception):
    """A fault that its message alone lets the user mend."""


class InvalidInput(MoodwireError, ValueError):
    """A post, label, file or query that cannot be accepted."""


class AmbiguousInput(InvalidInput):
    """Input with two readings. It stops a whole file, since every row would raise it again."""
