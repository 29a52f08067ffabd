from dataclasses import dataclass, field


@dataclass
class Topic:
    id: int
    mass: float  # the distinct posts that it has learnt from, fading slowly
    recent_volume: float  # the distinct posts that it was given, fading fast
    born: float  # on the learner's clock, which counts half-lives
    volume: float = 0  # as `recent_volume`, fading slowly
    broke_out: float | None = None  # on that clock: when it last ran far above its usual share
    phrases: dict[str, float] = field(default_factory=dict)  # as its posts spell them, with how many do
    mass_since_sampled: float = 0  # for phrases

    def absorb(self, other: "Topic") -> None:
        if other.mass > self.mass:
            self.phrases = other.phrases
        self.mass += other.mass
        self.volume += other.volume
        self.recent_volume += other.recent_volume
        self.mass_since_sampled += other.mass
        self.broke_out = max((when for when in (self.broke_out, other.broke_out) if when is not None), default=None)


@dataclass(frozen=True)
class Edit:
    """That a person has renamed, muted or merged a topic. Such a topic does not fade, so that the edit lasts."""

    muted: bool = False
    merged_into: int | None = None


@dataclass
class Description:
    id: int
    name: str  # empty, with no terms, for a topic that is fading: it keeps the words that it had
    terms: list[str]
    live: bool
    trend: float  # its recent share of the stream over its usual share
    trending: bool = False
