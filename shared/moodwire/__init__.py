"""Real-time topics and sentiment for tweets. Start with `moodwire.load()`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from moodwire.analyzer import Analyzer, load
    from moodwire.detection import Detection
    from moodwire.errors import InvalidInput
    from moodwire.files.reading import read_file
    from moodwire.learning.teaching import teach
    from moodwire.posts.post import Post
    from moodwire.posts.result import Result, Verdict
    from moodwire.watch.terms import WatchTerm

__all__ = [
    "Analyzer",
    "Detection",
    "InvalidInput",
    "Post",
    "Result",
    "Verdict",
    "WatchTerm",
    "load",
    "read_file",
    "teach",
]

# Imported on first use, so that a command that scores nothing starts at once.
_HOMES = {
    "Analyzer": "analyzer",
    "Detection": "detection",
    "InvalidInput": "errors",
    "Post": "posts.post",
    "Result": "posts.result",
    "Verdict": "posts.result",
    "WatchTerm": "watch.terms",
    "load": "analyzer",
    "read_file": "files.reading",
    "teach": "learning.teaching",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'moodwire' has no attribute {name!r}")
    return getattr(import_module(f"moodwire.{_HOMES[name]}"), name)
