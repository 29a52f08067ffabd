"""The numeric kernels, held to plain statements of what they compute."""

import sys
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodwire.models.interface import encode_texts
from moodwire.models.ngrams import BUCKETS, hashed_ngrams
from moodwire.sparse import Rows
from moodwire.topics.learner import TopicLearner
from moodwire.topics.nearest import CHANCE_COSINE, LEAST_SIMILARITY, PADDING, SIZE_POWER, VECTOR_GAIN
from moodwire.topics.profiles import LOCATED
from moodwire.topics.term_space import HEAVIEST
from moodwire.topics.terms import terms_of
from tests.support import about, chatter, english, run


@given(st.lists(st.integers(0, 6), max_size=6), st.integers(1, 9), st.integers(0, 1000))
def test_rows_multiply_as_scipy_does(lengths, width, seed):
    rng, offsets = np.random.default_rng(seed), np.cumsum([0, *lengths])
    rows = Rows(rng.integers(-2, 3, offsets[-1]).astype(np.float32), rng.integers(0, 7, offsets[-1], np.int32), offsets)
    matrix, order = rng.random((7, width), np.float32), rng.permutation(len(lengths))
    np.testing.assert_allclose(rows.take(order).times(matrix), rows.for_scipy(7)[order] @ matrix, atol=1e-5)


@pytest.mark.parametrize("text", ["", "good", "not zxqvbly good at all!"])
def test_a_word_adds_itself_and_its_pair(model, text):
    """Stored heads and trained models depend on these very buckets."""
    hashes = encode_texts(model, [text], [None])["word_hashes"]
    words, mixer = hashes.tolist(), 0x9E3779B1
    expected = [(a % BUCKETS, ((a * mixer + b) * mixer % 2**32) >> 14) for a, b in pairwise([*words, 0])]
    ngrams = hashed_ngrams(hashes, np.array([0, len(words)]))
    assert ngrams.columns.tolist() == [bucket for pair in expected for bucket in pair]
    assert np.linalg.norm(ngrams.values) == pytest.approx(1 if text else 0)


def test_a_post_goes_to_the_topic_nearest_by_cosine(model):
    lexicon, learner = model.lexicon, TopicLearner()
    subjects = ("volcano lava eruption crater", "volcano ash airline grounded", "senate filibuster ballot caucus")
    learner.learn(
        english(
            [
                *(text for n, words in enumerate(subjects) for text in about(words, 60, lexicon, n)),
                *chatter(400, lexicon),
            ],
            lexicon,
        )
    )
    state, weights = learner.state, learner.state.space.weights()
    profiles = state.profiles.terms.toarray()
    assert (state.profiles.place_shares < LOCATED).all()

    def nearest(terms, vector):
        slots = [state.space.slots.get(term) for term in terms]
        known = [slot for slot in slots if slot is not None]
        length = np.linalg.norm([PADDING**0.5, *(HEAVIEST if slot is None else weights[slot] for slot in slots)])
        by_vector = VECTOR_GAIN * np.maximum(state.profiles.centres @ vector - CHANCE_COSINE, 0)
        similarities = profiles[:, known] @ weights[known] / length + by_vector
        is_near = (similarities >= LEAST_SIMILARITY) & profiles[:, known].any(1)
        return state.topics[(is_near * similarities * state.masses**SIZE_POWER).argmax()].id if is_near.any() else None

    texts = ["", "lava lava lava senate ballot", *about(" ".join(subjects), 150, lexicon, 9), *chatter(50, lexicon, 9)]
    words = lexicon.words(texts)
    assigned = state.index().assign(lexicon, words)
    assert assigned == list(map(nearest, terms_of(texts, lexicon, "en"), lexicon.vectors(words)))
    assert len(set(assigned)) > 2


def test_editing_a_helper_leaves_no_stale_compiled_code(tmp_path):
    (tmp_path / "loop.py").write_text(
        "from moodwire.kernels import Kernel, compiling\n"
        "from helpers import step\n"
        "kernel = Kernel(lambda: step())\n"
        "with compiling():\n"
        "    print(kernel(1))\n"
    )

    def answer(helper):
        (tmp_path / "helpers.py").write_text(helper)
        return run("-B", "loop.py", program=sys.executable, cwd=tmp_path).stdout.strip()

    assert answer("SIZE = 1\ndef step(): return SIZE + 1") == "2"
    assert answer("SIZE = 5\ndef step(): return SIZE * 3") == "15"
