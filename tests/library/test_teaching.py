import csv
import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

import moodwire
from moodwire.learning.labels import Label
from moodwire.learning.learner import HeadLearner
from moodwire.models.head import HEAD_FILE
from moodwire.posts.labels import CLASSES, NEGATIVE, POSITIVE
from tests.library.labelling import UNSEEN_SLANG, accuracy, bus_posts, mistakes, slang, verdicts
from tests.support import run

FAIR = bus_posts(300, fair=True)
UNSEEN = bus_posts(1000, seed=1)
UNSEEN_TEXTS = [one.text for one in UNSEEN]
CORRECTION = Label("", "I love it", None, NEGATIVE)


def rows(labels, **more):
    return [{"text": one.text, "label": CLASSES[one.label], **more} for one in labels]


def write_csv(path, records):
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)
    return path


def fair_count(taught):
    (progress,) = taught.progress.values()
    return progress.fair - progress.held_back


@pytest.fixture(autouse=True)
def no_folders_left(tmp_path):
    """Each is a copy of the shipped models."""
    yield
    shutil.rmtree(tmp_path)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    output = tmp_path_factory.mktemp("taught") / "buses"
    moodwire.teach(rows(FAIR, review=True) + rows([*slang(POSITIVE), CORRECTION], review=False), output)
    return output


@pytest.fixture(scope="module")
def taught(folder):
    return moodwire.load(folder)


def test_a_taught_folder_serves_what_it_learnt(analyzer, taught):
    assert accuracy(taught, UNSEEN) > accuracy(analyzer, UNSEEN) + 0.05
    assert set(verdicts(taught, UNSEEN_SLANG)) == {POSITIVE}
    (result,) = taught.score([CORRECTION.text])
    assert (result["label"], result["model"]) == ("negative", f"{analyzer.router.first.card.name}+321")


def test_a_taught_folder_keeps_every_language(analyzer, taught):
    assert [card.languages for card in taught.router.cards] == [card.languages for card in analyzer.router.cards]


def test_a_learner_passes_over_the_folders_own_labels(taught):
    learner = HeadLearner(taught.router.first)
    learner.learn([*FAIR, *slang(POSITIVE), CORRECTION])
    head, own = learner.head(), taught.scorer.heads[taught.router.first.card.fingerprint]
    assert head.progress.learnt == own.progress.learnt
    assert head.corrections == own.corrections
    assert np.array_equal(head.ngram_weights, own.ngram_weights)
    assert np.array_equal(head.dense_weights, own.dense_weights)


def test_a_taught_folder_can_be_taught_further(analyzer, folder, tmp_path):
    more = [*slang(NEGATIVE, "snorvy"), replace(CORRECTION, label=POSITIVE)]
    moodwire.teach(rows(more), tmp_path / "more", model=folder, hand_picked=True)
    again = moodwire.load(tmp_path / "more")
    texts = ["the concert was snorvy", "the concert was glorptastic", CORRECTION.text]
    assert verdicts(again, texts).tolist() == [NEGATIVE, POSITIVE, POSITIVE]
    assert accuracy(again, UNSEEN) > accuracy(analyzer, UNSEEN) + 0.05


def test_a_file_sorted_by_label_is_a_fair_sample(tmp_path):
    file = write_csv(tmp_path / "labels.csv", rows(sorted(FAIR, key=lambda one: one.label)))
    assert fair_count(moodwire.teach(file, tmp_path / "model")) == len(FAIR)


def share_changed(analyzer, folder):
    return (verdicts(moodwire.load(folder), UNSEEN_TEXTS) != verdicts(analyzer, UNSEEN_TEXTS)).mean()


def test_a_file_of_mistakes_leaves_other_posts_alone(analyzer, tmp_path):
    wrong = mistakes(analyzer, [one for one in bus_posts(1500) if "depot" not in one.text])
    assert fair_count(moodwire.teach(rows(wrong), tmp_path / "model")) == 0
    assert share_changed(analyzer, tmp_path / "model") < 0.03


def test_a_stream_keeps_a_common_word_from_being_taught(analyzer, tmp_path):
    stream = [one.text for one in bus_posts(1200, seed=2)]
    moodwire.teach(rows(slang(NEGATIVE, "depot")), tmp_path / "model", stream=stream)
    assert share_changed(analyzer, tmp_path / "model") < 0.03


def test_a_glossary_needs_no_flag(tmp_path):
    moodwire.teach(rows(slang(POSITIVE) + slang(POSITIVE, "vrell") + slang(POSITIVE, "quolt")), tmp_path / "model")
    assert set(verdicts(moodwire.load(tmp_path / "model"), UNSEEN_SLANG)) == {POSITIVE}


@pytest.mark.parametrize(
    ("marks", "is_fair"),
    [
        ({"Review": "FALSE"}, False),
        ({"review": "TRUE"}, True),
        ({"review": "TRUE", "fair": "FALSE"}, False),
        ({"review": "3"}, True),
    ],
)
def test_rows_may_say_whether_they_are_fair(tmp_path, marks, is_fair):
    file = write_csv(tmp_path / "labels.csv", rows(FAIR, **marks))
    assert fair_count(moodwire.teach(file, tmp_path / "model")) == is_fair * len(FAIR)


def test_posts_without_words_are_counted_as_skipped(tmp_path):
    assert moodwire.teach(rows([CORRECTION, replace(CORRECTION, text="@a")]), tmp_path / "model").skipped == 1


@pytest.mark.parametrize("labels", [[], ["no label"], [{"text": "fine", "label": "splendid"}]])
def test_bad_labels_are_refused_and_nothing_is_written(tmp_path, labels):
    with pytest.raises(moodwire.InvalidInput):
        moodwire.teach(labels, tmp_path / "model")
    assert not any(tmp_path.iterdir())


def test_a_folder_is_never_overwritten(folder):
    before = (folder / HEAD_FILE).read_bytes()
    with pytest.raises(moodwire.InvalidInput, match="already exists"):
        moodwire.teach(rows([CORRECTION]), folder)
    assert (folder / HEAD_FILE).read_bytes() == before


def test_a_damaged_head_is_named(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "damaged")
    (tmp_path / "damaged" / HEAD_FILE).write_bytes((folder / HEAD_FILE).read_bytes()[:200])
    with pytest.raises(moodwire.InvalidInput, match=r"cannot load the model in .*damaged"):
        moodwire.load(tmp_path / "damaged")


def test_the_command_writes_a_folder_for_evaluate(analyzer, tmp_path):
    said = run("teach", write_csv(tmp_path / "labels.csv", rows(FAIR)), "--output", tmp_path / "model").stderr
    assert "300 new ones as a fair sample" in said
    unseen = write_csv(tmp_path / "unseen.csv", rows(UNSEEN))
    scores = json.loads(run("evaluate", unseen, "--json", "--model", tmp_path / "model").stdout)
    assert scores["accuracy"] > accuracy(analyzer, UNSEEN) + 0.05


def test_each_label_teaches_the_model_of_its_language(tmp_path):
    spanish = [{"text": f"el día {day} fue muy frunchi", "lang": "es", "label": "negative"} for day in range(20)]
    taught = moodwire.teach(spanish + rows([CORRECTION]), tmp_path / "model")
    assert sorted(progress.learnt for progress in taught.progress.values()) == [1, 20]
    (result,) = moodwire.load(tmp_path / "model").score([{"text": "la comida está frunchi", "lang": "es"}])
    assert result["label"] == "negative"
