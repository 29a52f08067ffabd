"""What each teacher starts from, and learns from."""

from dataclasses import dataclass

from recipes.plans import ENGLISH, MULTILINGUAL


@dataclass(frozen=True)
class TeacherPlan:
    languages: tuple[str, ...]  # whose posts it labels
    base_model: str
    peak_rate: float
    spells_out_emoji: bool  # for a tokenizer that has no tokens for them
    labelled_sets: tuple[str, ...]
    emotion_sets: tuple[str, ...]
    read_twice: tuple[str, ...]
    english_texts: int = 0  # from the English teacher's sets
    epochs: int = 2
    batch: int = 96


ENGLISH_TEACHER = TeacherPlan(
    languages=ENGLISH.languages,
    base_model="FacebookAI/roberta-large",
    peak_rate=1.5e-5,
    spells_out_emoji=True,
    labelled_sets=(
        *ENGLISH.labelled_sets,
        "semeval13-16-rest-en",
        "semeval-sms-lj-en",
        "semeval18-valence-en",
        "crowdflower-brands-en",
    ),
    emotion_sets=("semeval18-ec-en",),
    read_twice=("semeval18-ec-en",),
)

MULTILINGUAL_TEACHER = TeacherPlan(
    languages=MULTILINGUAL.languages,
    base_model="FacebookAI/xlm-roberta-large",
    peak_rate=1.8e-5,
    spells_out_emoji=False,
    labelled_sets=(
        *MULTILINGUAL.labelled_sets,
        "tass2020-es",
        "tass-general-es",
        "sb10k-de",
        "potts-de",
        "btw21-mentions-de",
        "sentipolc16-it",
        "deft2017-fr",
        "semeval17-a-ar",
        "semeval17-c-ar",
        "astd-ar",
        "arsas-ar",
        "arsarcasm2-ar",
    ),
    emotion_sets=("semeval18-ec-en", "semeval18-ec-es", "semeval18-ec-ar"),
    read_twice=MULTILINGUAL.labelled_sets,
    english_texts=50_000,
)

TEACHERS = {"en": ENGLISH_TEACHER, "multi": MULTILINGUAL_TEACHER}
