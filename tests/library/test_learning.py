from dataclasses import replace
from random import Random

import numpy as np
import pytest

from moodwire.errors import MoodwireError
from moodwire.learning.fairness import trusted_labels
from moodwire.learning.labels import Label
from moodwire.learning.learner import HeadLearner
from moodwire.models.head import Head
from moodwire.packing import pack
from moodwire.posts.labels import CLASSES, NEGATIVE, NEUTRAL, POSITIVE
from tests.library.labelling import UNSEEN_SLANG, accuracy, bus_posts, mistakes, slang, verdicts
from tests.support import EVERYDAY

UNSEEN = bus_posts(1500, seed=1)
STREAM = [one.text for one in bus_posts(1500, seed=2)]


def teach(analyzer, *batches, stream=()):
    learner = HeadLearner(analyzer.router.first)
    for batch in batches:
        learner.learn(batch)
        head = Head.from_bytes(learner.head(stream).to_bytes())
    analyzer.scorer.heads[analyzer.router.first.card.fingerprint] = head
    return head


def share_changed(analyzer, labels, stream):
    """Of the verdicts on unseen posts."""
    texts = [one.text for one in UNSEEN]
    before = verdicts(analyzer, texts)
    teach(analyzer, labels, stream=stream)
    return (verdicts(analyzer, texts) != before).mean()


def test_no_labels_change_nothing(analyzer):
    before = analyzer.score(EVERYDAY)
    teach(analyzer, [])
    assert analyzer.score(EVERYDAY) == before


@pytest.mark.parametrize("stream", [(), STREAM[:30], STREAM], ids=["no stream", "a few posts", "a stream"])
@pytest.mark.parametrize("label", [NEGATIVE, POSITIVE])
def test_slang_is_learnt_from_twenty_labels(analyzer, label, stream):
    assert share_changed(analyzer, slang(label), stream) < 0.01
    assert set(verdicts(analyzer, UNSEEN_SLANG)) == {label}


def test_slang_is_learnt_when_the_corrected_posts_are_the_whole_stream(analyzer):
    labels = slang(POSITIVE)
    teach(analyzer, labels, stream=[one.text for one in labels] * 3)
    assert set(verdicts(analyzer, UNSEEN_SLANG)) == {POSITIVE}


@pytest.mark.parametrize("stream", [(), STREAM], ids=["no stream", "a stream"])
def test_a_glossary_is_learnt(analyzer, stream):
    words = "vrell snorvy plimful drazzy quolt".split()
    teach(analyzer, [one for word in words for one in slang(POSITIVE, word)], stream=stream)
    assert set(verdicts(analyzer, [f"the concert was {word}" for word in words])) == {POSITIVE}


def test_five_corrections_flip_a_sixth_post(analyzer):
    *five, sixth = [f"my order is in the {place} queue again" for place in "north south second back main east".split()]
    assert verdicts(analyzer, [sixth]) != POSITIVE
    teach(analyzer, [Label("", text, None, POSITIVE) for text in five])
    assert verdicts(analyzer, [sixth]) == POSITIVE


def test_one_correction_changes_its_own_text_and_no_other(analyzer):
    before = verdicts(analyzer, EVERYDAY)
    teach(analyzer, [Label("", "I love it", None, NEGATIVE)])
    (result,) = analyzer.score(["I love it"])
    assert (result["label"], result["base_label"]) == ("negative", "positive")
    assert result["model"].endswith("+1")
    assert (verdicts(analyzer, EVERYDAY) == before).all()


def test_a_texts_last_correction_stands(analyzer):
    teach(analyzer, [Label("", "I love it", None, NEGATIVE)], [Label("", "I love it", None, NEUTRAL)])
    assert verdicts(analyzer, ["I love it"]) == NEUTRAL


def test_a_correction_is_for_its_own_target_alone(analyzer):
    text = "I love Acme and I love Globex"
    analyzer.watch(["Acme", "Globex"])
    teach(analyzer, [Label("", text, "globex", NEGATIVE)])
    (result,) = analyzer.score([text])
    assert [verdict["label"] for verdict in (result, *result["targets"])] == ["positive", "positive", "negative"]


def test_a_correction_without_a_target_holds_when_a_watch_term_supplies_one(analyzer):
    analyzer.watch(["Acme"])
    teach(analyzer, [Label("", "I love Acme", None, NEGATIVE)])
    assert analyzer.score(["I love Acme"])[0]["label"] == "negative"
    assert analyzer.score(["I love Acme"], topic="Globex")[0]["label"] != "negative"


@pytest.mark.parametrize("count", [5, 20, 100])
@pytest.mark.parametrize("predicted", [NEUTRAL, POSITIVE])
def test_corrections_of_one_predicted_label_leave_the_stream_alone(analyzer, predicted, count):
    wrong = mistakes(analyzer, bus_posts(2000))
    called = verdicts(analyzer, [one.text for one in wrong])
    picked = [one for one, verdict in zip(wrong, called, strict=True) if verdict == predicted][:count]
    assert len(picked) == count
    assert share_changed(analyzer, picked, STREAM) < 0.03


def test_a_word_that_turns_out_to_be_common_is_unlearnt(analyzer):
    learner = HeadLearner(analyzer.router.first)
    learner.learn(slang(NEGATIVE, "terminus"))
    assert learner.head().ngram_weights.any()
    analyzer.scorer.heads[analyzer.router.first.card.fingerprint] = learner.head(STREAM)
    assert verdicts(analyzer, ["the terminus opens at nine"]) == NEUTRAL


def test_fair_labels_teach_the_domain(analyzer):
    before = accuracy(analyzer, UNSEEN)
    teach(analyzer, bus_posts(300, fair=True))
    assert accuracy(analyzer, UNSEEN) > before + 0.05


def meaningless(kind, fair):
    rng = Random(0)
    labels = bus_posts(1000, fair=fair)
    return [replace(one, label=rng.randrange(3) if kind == "random" else CLASSES.index(kind)) for one in labels]


@pytest.mark.parametrize("stream", [(), STREAM], ids=["no stream", "a stream"])
@pytest.mark.parametrize("fair", [False, True])
@pytest.mark.parametrize("kind", ["random", "negative"])
def test_meaningless_labels_cost_nothing(analyzer, kind, fair, stream):
    assert share_changed(analyzer, meaningless(kind, fair), stream) < 0.01


def test_slang_is_still_learnt_after_meaningless_labels(analyzer):
    teach(analyzer, meaningless("random", False), slang(POSITIVE))
    assert set(verdicts(analyzer, UNSEEN_SLANG)) == {POSITIVE}


def test_mistakes_passed_off_as_a_fair_sample_are_held_back(analyzer):
    wrong = mistakes(analyzer, bus_posts(1500, fair=True))
    progress = teach(analyzer, wrong).progress
    assert progress.held_back == len(wrong)
    assert progress.holding_back


def test_only_the_honest_stretch_of_a_log_is_trusted():
    rng = np.random.default_rng(0)
    model_says = rng.integers(0, 3, 3000)
    labels = rng.integers(0, 3, 3000)
    labels[1000:2000] = np.where(rng.random(1000) < 0.6, model_says[1000:2000], labels[1000:2000])
    trusted = trusted_labels(labels, model_says)
    assert trusted[1050:1950].all()
    assert not trusted[:850].any()
    assert not trusted[2150:].any()


def test_random_labels_are_trusted_less_than_once_in_a_hundred_times():
    rng = np.random.default_rng(0)
    logs = (rng.integers(0, 3, (2, 100)) for _ in range(1000))
    assert sum(trusted_labels(*log).any() for log in logs) < 10


def test_accuracy_is_reported_on_fair_labels_alone(analyzer):
    fair = bus_posts(200, fair=True)
    frozen_accuracy = accuracy(analyzer, fair)
    progress = teach(analyzer, slang(POSITIVE) + fair).progress
    assert (progress.learnt, progress.fair) == (220, 200)
    assert progress.frozen_accuracy == pytest.approx(frozen_accuracy, abs=0.011)
    assert teach(analyzer, slang(POSITIVE)).progress.accuracy is None


def test_a_label_is_predicted_before_it_is_learnt(analyzer):
    fair = bus_posts(200, fair=True)
    reported = teach(analyzer, fair).progress.accuracy
    assert reported < accuracy(analyzer, fair) - 0.05


def test_the_head_does_not_depend_on_batches(analyzer):
    labels = slang(POSITIVE) + bus_posts(120, fair=True) + bus_posts(40, seed=3)
    at_once = teach(analyzer, labels, stream=STREAM)
    piecemeal = teach(analyzer, *(labels[at : at + 30] for at in range(0, 180, 30)), stream=STREAM)
    assert np.abs(piecemeal.ngram_weights - at_once.ngram_weights).max() < 1e-3
    assert (piecemeal.progress, piecemeal.corrections) == (at_once.progress, at_once.corrections)


def test_a_head_holds_no_text(analyzer):
    assert b"glorp" not in teach(analyzer, slang(POSITIVE)).to_bytes()


def test_a_head_of_the_first_format_is_not_read():
    with pytest.raises(MoodwireError, match="format 1"):
        Head.from_bytes(pack(1, {}, {}))
