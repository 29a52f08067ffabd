"""The recipes for the shipped models and their teachers."""

import gzip
import importlib.util
import json
import lzma
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import moodwire
from moodwire.posts.labels import CLASSES, EMOTIONS
from moodwire.training.examples import Example, smoothed
from moodwire.training.settings import NetworkSize, Schedule
from recipes.corpus import labelled_documents, taught_lines
from recipes.exercises import Exercises, without_test_cases
from recipes.identity import IdentitySwapper
from recipes.plans import ENGLISH, MULTILINGUAL, Emphasis, NetworkPlan
from recipes.training_set import one_emotion
from tests.support import cases, require

THINGS = "phone hotel film pizza train album coffee game".split()
OPINIONS = {"negative": "awful dreadful", "neutral": "here listed", "positive": "lovely superb"}
FEELINGS = {"negative": ["anger"], "neutral": [], "positive": ["joy"]}


def write_set(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    compress = lzma.compress if path.suffix == ".xz" else gzip.compress
    path.write_bytes(compress("".join(json.dumps(row) + "\n" for row in rows).encode()))


def toy_rows(count, seed):
    rng = Random(seed)
    for number in range(count):
        label, thing = rng.choice(CLASSES), rng.choice(THINGS)
        text = f"the {thing} is {rng.choice(OPINIONS[label].split())} {seed}{number}"
        yield {"text": text, "label": label, "labels": FEELINGS[label], "topic": rng.choice((None, thing))}


def write_toy_transformer(folder):
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast, RobertaConfig, RobertaModel

    known = ["<s>", "<pad>", "<unk>", "the", "is", *THINGS, *" ".join(OPINIONS.values()).split()]
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(known)}, "<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=[("<s>", 0)])
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, pad_token="<pad>", unk_token="<unk>").save_pretrained(folder)
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    RobertaModel(RobertaConfig(vocab_size=len(known), initializer_range=0.2, **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    """A folder in which the whole recipe has run: from people's labels, through a teacher, to a model."""
    require(importlib.util.find_spec("torch"), "the recipes need the `train` extra")
    import torch

    from recipes.models import Recipe
    from recipes.teachers.__main__ import teach
    from recipes.teachers.plans import TeacherPlan

    torch.manual_seed(0)
    folder = tmp_path_factory.mktemp("recipe")
    data = folder / "data"
    write_set(data / "reviews" / "train.jsonl.gz", toy_rows(300, seed=1))
    write_set(data / "reviews" / "val.jsonl.gz", toy_rows(250, seed=2))
    write_set(data / "feelings" / "train.jsonl.gz", toy_rows(300, seed=3))
    write_set(data / "taught" / "en-hc-corpora.jsonl.xz", ({"text": row["text"]} for row in toy_rows(600, seed=4)))
    base = write_toy_transformer(folder / "transformer")

    teacher = TeacherPlan(("en",), base, 2e-2, True, ("reviews",), ("feelings",), read_twice=(), epochs=4, batch=24)
    teach(data, teacher, folder / "taught")
    schedule = Schedule(epochs=3, batch=48, rate=2e-2, embedding_dropout=0.1, emotion_weight=1)
    plan = replace(
        ENGLISH,
        labelled_sets=("reviews",),
        emotion_sets=(),
        language_model=base,
        sentence_encoder=base,
        written_rounds=20,
        narrow=NetworkPlan(NetworkSize(8, 8), schedule, (Emphasis(2, identity_rounds=20),)),
        wide=NetworkPlan(NetworkSize(8, 8, layers=2), schedule),
        thresholds={"low": 0, "normal": 0.6, "high": 2},
    )
    Recipe(data, folder / "taught", folder / "cache", plan).run(folder / "model")
    return folder


def test_the_teacher_labels_posts_and_the_names_in_them(toy):
    rows = [json.loads(line) for line in taught_lines(toy / "taught" / "en-hc-corpora.jsonl.xz")]
    row = next(row for row in rows if row["text"].startswith("the pizza is awful"))
    assert np.argmax(row["sentiment"]) == np.argmax(row["targets"]["pizza"]) == CLASSES.index("negative")


@pytest.mark.parametrize("effort", ["low", "high"])
def test_the_recipe_makes_a_model_that_learnt_from_its_teacher(toy, effort):
    results = moodwire.load(toy / "model", effort=effort).score(["the film is awful 12", "the game is superb 12"])
    assert [(result["label"], result["emotion"]) for result in results] == [("negative", "anger"), ("positive", "joy")]


def test_a_text_in_any_validation_file_is_trained_on_from_no_set(tmp_path):
    write_set(tmp_path / "a" / "train.jsonl.gz", [{"text": "@ann So good! http://x.co", "label": "positive"}])
    write_set(tmp_path / "b" / "val.jsonl.gz", [{"text": "@user so good", "label": "positive"}])
    train, validation = labelled_documents(tmp_path, ["a", "b"])
    assert (len(train), len(validation)) == (0, 1)


@pytest.mark.parametrize("language", [*ENGLISH.languages, *MULTILINGUAL.languages])
def test_exercises_name_their_topic_and_leave_no_slot_unfilled(language):
    exercises = Exercises(language, Random(0))
    for example in (*exercises.clauses(300), *exercises.hard_kinds(3_000)):
        assert (example.topic or "") in example.text
        assert not set(example.text) & set("{}|\0")


def test_no_exercise_holds_a_behaviour_case():
    texts = [f"honestly {case['text'].upper()}!" for case in cases("behaviour-hard")]
    kept = without_test_cases(Example(text, None, smoothed(0)) for text in [*texts, "some other words"])
    assert [example.text for example in kept] == ["some other words"]


def test_a_gendered_word_is_swapped_for_its_opposite():
    assert IdentitySwapper(Random(0)).swapped("The Duke met a nun") == "The duchess met a monk"


def test_a_neutral_post_needs_a_higher_rating_to_have_an_emotion():
    faint_joy = np.array([[0, 0, 0.5, 0, 0]] * 2)
    chosen = one_emotion(faint_joy, sentiment=np.array([[0, 0, 1], [0, 1, 0]])).argmax(1)
    assert chosen.tolist() == [EMOTIONS.index("joy"), len(EMOTIONS)]
