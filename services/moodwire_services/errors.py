from moodwire.errors import MoodwireError


class Unavailable(MoodwireError):
    """The store or the broker did not do what was asked. Nothing was acknowledged, and a retry is safe."""
