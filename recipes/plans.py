"""What each shipped model is made of. Every setting here was chosen on validation data."""

from dataclasses import dataclass

from moodwire.training.settings import NetworkSize, Schedule, VocabularySize


@dataclass(frozen=True)
class NetworkPlan:
    size: NetworkSize
    schedule: Schedule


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
    wide: NetworkPlan
    # At each effort, the wide network reads a post again if the narrow one's top probability is under this.
    thresholds: dict[str, float]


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
    narrow=NetworkPlan(NetworkSize(24, 24), Schedule(20, 2048, 8e-3, 0.05, dropout=0.05, piece_dropout=0.02)),
    wide=NetworkPlan(NetworkSize(96, 96, 2, 128), Schedule(20, 2048, 4e-3, 0.2, weight_decay=0.1)),
    thresholds={"low": 0.0, "normal": 0.5, "high": 0.9},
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
    narrow=NetworkPlan(NetworkSize(24, 24), Schedule(20, 2048, 8e-3, 0.1, dropout=0.05, weight_decay=0.1)),
    wide=NetworkPlan(NetworkSize(64, 64, 2, 96), Schedule(20, 2048, 4e-3, 0.25, weight_decay=0.1)),
    thresholds={"low": 0.0, "normal": 0.5, "high": 0.9},
)

PLANS = {"en": ENGLISH, "multi": MULTILINGUAL}
