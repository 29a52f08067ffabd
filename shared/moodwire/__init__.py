"""Real-time topics and sentiment for tweets. Start with `moodwire.load()`."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from moodwire.analyzer import Analyzer, load
    from moodwire.errors import InvalidInput
    from moodwire.features.watch import WatchTerm
    from moodwire.files.reading import read_file
    from moodwire.posts.post import Post
    from moodwire.topics.detection import Detection

# ONNX Runtime reports to Microsoft unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = ["Analyzer", "Detection", "InvalidInput", "Post", "WatchTerm", "load", "read_file"]

# Imported on first use, so that a command that scores nothing starts at once.
_HOMES = {
    "Analyzer": "analyzer",
    "Detection": "topics.detection",
    "InvalidInput": "errors",
    "Post": "posts.post",
    "WatchTerm": "features.watch",
    "load": "analyzer",
    "read_file": "files.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'moodwire' has no attribute {name!r}")
    return getattr(import_module(f"moodwire.{_HOMES[name]}"), name)
