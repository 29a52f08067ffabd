from dataclasses import dataclass, field

from moodwire.text.lexicon import Lexicon


@dataclass
class LanguageGroup:
    """The texts of a batch that are in one language, with the lexicon that reads it."""

    language: str | None
    lexicon: Lexicon
    texts: list[str] = field(default_factory=list)
    places: list[int] = field(default_factory=list)  # of the texts, in their batch
