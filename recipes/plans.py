"""What each shipped model is made of."""

from dataclasses import dataclass, field, replace

from moodwire.training.settings import NetworkSize, Schedule, VocabularySize


@dataclass(frozen=True)
class Emphasis:
    """What one epoch reads more of."""

    human_repeats: int  # of people's labels
    identity_rounds: int = 0  # of exercises


@dataclass(frozen=True)
class NetworkPlan:
    size: NetworkSize
    schedule: Schedule
    # A small network loses rare lessons among the rest, so gentler epochs at the end read more of them.
    finishing: tuple[Emphasis, ...] = ()


@dataclass(frozen=True)
class Plan:
    name: str
    languages: tuple[str, ...]
    labelled_sets: tuple[str, ...]  # by people
    emotion_sets: tuple[str, ...]  # by people, with one emotion a post
    vocabulary: VocabularySize
    # The subwords' embeddings start from this model's input embeddings, and this one's vector for each on its own.
    language_model: str
    sentence_encoder: str
    written_rounds: int  # of exercises, in each language
    narrow: NetworkPlan
    wide: NetworkPlan | None = None
    # At each effort, the wide network reads a post again if the narrow one's top probability is under this.
    thresholds: dict[str, float] = field(default_factory=dict)


_NARROW_SCHEDULE = Schedule(epochs=12, batch=256, rate=6e-3, embedding_dropout=0.03, dropout=0.02, piece_dropout=0.01)
_WIDE_SCHEDULE = Schedule(
    epochs=11, batch=1536, rate=4e-3, embedding_dropout=0.1, piece_dropout=0.02, weight_decay=0.05, emotion_weight=0.5
)

ENGLISH = Plan(
    name="en-2",
    languages=("en",),
    # The SemEval files come first, as they keep real handles.
    labelled_sets=(
        "semeval17-c",
        "semeval17-b",
        "tweeteval",
        "tweet-sentiment-extraction",
        "dong2014",
        "mams",
        "semeval14-restaurants",
        "newsmtsc",
    ),
    emotion_sets=("tweeteval-emotion",),
    vocabulary=VocabularySize(),
    language_model="FacebookAI/roberta-base",
    sentence_encoder="sentence-transformers/all-MiniLM-L6-v2",
    written_rounds=160_000,
    narrow=NetworkPlan(
        NetworkSize(width=24, hidden=24),
        _NARROW_SCHEDULE,
        finishing=(Emphasis(6), Emphasis(6, identity_rounds=150_000)),
    ),
    wide=NetworkPlan(NetworkSize(width=128, hidden=128, layers=2, state=128), _WIDE_SCHEDULE),
    thresholds={"low": 0.0, "normal": 0.44, "high": 0.8},
)

_SIX = ("es", "pt", "fr", "de", "it", "ar")
MULTILINGUAL = Plan(
    name="multi-1",
    languages=_SIX,
    labelled_sets=tuple(f"umsab-{language}" for language in _SIX),
    emotion_sets=(),
    vocabulary=VocabularySize(words=110_000, terms=45_000, pieces=72_000),
    language_model="FacebookAI/xlm-roberta-base",
    sentence_encoder="sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    written_rounds=10_000,
    narrow=NetworkPlan(NetworkSize(width=32, hidden=24), replace(_NARROW_SCHEDULE, epochs=4, embedding_dropout=0.08)),
)

PLANS = {"en": ENGLISH, "multi": MULTILINGUAL}
