"""The wide network's second reading, and the emotions."""

import numpy as np
import pytest

import moodwire
from moodwire.arrays import softmax
from moodwire.models.effort import Effort
from moodwire.models.interface import encode_texts
from moodwire.models.router import Router
from tests.support import EVERYDAY, cases

TEXTS = [*EVERYDAY, *(case["text"] for case in cases("behaviour-hard"))]


@pytest.fixture(scope="module")
def routers():
    return {effort: Router.open(effort=effort) for effort in Effort}


@pytest.fixture(scope="module")
def evidence(routers):
    inputs = encode_texts(routers["low"].first, TEXTS, [None] * len(TEXTS))
    return {effort: router.first.read(inputs) for effort, router in routers.items()}


def read_again(evidence, effort):
    return (evidence[effort].logits != evidence["low"].logits).any(1)


def test_more_effort_reads_more_posts_again(evidence):
    assert 0 < read_again(evidence, "normal").sum() < read_again(evidence, "high").sum()


def test_a_post_that_the_narrow_network_is_sure_of_is_read_once(evidence):
    is_sure = softmax(evidence["low"].logits).max(1) > 0.95
    assert is_sure.any()
    assert not read_again(evidence, "normal")[is_sure].any()


def test_a_head_sees_the_same_states_at_every_effort(evidence):
    np.testing.assert_array_equal(evidence["low"].states, evidence["high"].states)


@pytest.mark.parametrize("effort", Effort)
def test_a_result_does_not_depend_on_its_batch(routers, effort):
    analyzer = moodwire.Analyzer(routers[effort])
    together = [result["score"] for result in analyzer.score(TEXTS[-60:])]
    assert [analyzer.score([text])[0]["score"] for text in TEXTS[-60:]] == pytest.approx(together, abs=1e-3)


@pytest.mark.parametrize("effort", Effort)
def test_an_explanation_finds_the_deciding_word(routers, effort):
    (result,) = moodwire.Analyzer(routers[effort]).score(["the soup at the station was disgusting"], explain=True)
    assert result["explanation"][0]["text"] == "disgusting"


@pytest.mark.parametrize(
    ("text", "emotion"),
    [
        ("I am furious, how dare they lie to us", "anger"),
        ("I'm terrified of what comes next", "fear"),
        ("haha this made my day, so happy", "joy"),
        ("Never give up hope, believe in yourself and you will succeed", "optimism"),
        ("I miss her so much, I can't stop crying", "sadness"),
        ("The council meets in the library on Thursday", None),
        ("Estoy furioso, qué rabia me da esta gente", "anger"),
    ],
)
def test_emotion(analyzer, text, emotion):
    assert analyzer.score([text])[0]["emotion"] == emotion
