"""A watch term: a saved target, with its spellings and exclusions."""

from dataclasses import dataclass

from moodwire.errors import InvalidInput
from moodwire.posts.fields import checked_text

MAX_WATCH_TERMS = 100
MAX_SPELLINGS = 50
MAX_SPELLING_CHARACTERS = 80


def target_key(target: str) -> str:
    """What two spellings of one target share."""
    return target.casefold()


@dataclass(frozen=True)
class WatchTerm:
    """A name also counts as a spelling. A post with any of `exclude` is no match."""

    name: str
    spellings: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if max(len(self.spellings), len(self.exclude)) > MAX_SPELLINGS:
            raise InvalidInput(f"a watch term takes at most {MAX_SPELLINGS} spellings and as many exclusions")
        for phrase in (self.name, *self.spellings, *self.exclude):
            if checked_text(phrase, "a watch term's spelling", MAX_SPELLING_CHARACTERS) != phrase:
                raise InvalidInput("a watch term's spelling cannot hold a NUL")

    @property
    def key(self) -> str:
        return target_key(self.name)

    @classmethod
    def parse(cls, written: str) -> "WatchTerm":
        """From the command line's form: `bitcoin=#btc,$BTC,-bitcoin cash`."""
        name, _, rest = written.partition("=")
        phrases = [phrase.strip() for phrase in rest.split(",") if phrase.strip()]
        spellings = tuple(phrase for phrase in phrases if not phrase.startswith("-"))
        exclusions = tuple(phrase[1:] for phrase in phrases if phrase.startswith("-"))
        return cls(name.strip(), spellings, exclusions)
