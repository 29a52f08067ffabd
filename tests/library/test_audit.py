import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moodwire.learning.audit import LEAST_LABELS, audit


def selection(size, true_shares, accuracy):
    """People's and a model's classes. When the model errs it says positive, so its shares are far off."""
    rng = np.random.default_rng(0)
    truths = rng.choice(3, size, p=true_shares)
    return truths, np.where(rng.random(size) < accuracy, truths, 2)


def spot_checks(truths, predictions, labels, *, alone=False):
    """[check, class, (estimate, low, high)]"""
    rng = np.random.default_rng(1)
    counts = np.bincount(predictions, minlength=3)
    samples = (rng.choice(len(truths), labels, replace=False) for _ in range(1000))
    audits = (audit(truths[sample], None if alone else predictions[sample], counts) for sample in samples)
    return np.array([[list(share.values()) for share in one["shares"].values()] for one in audits])


def coverage(checks, truths):
    shares = (np.bincount(truths) / len(truths)).round(4)
    return ((checks[..., 1] <= shares) & (shares <= checks[..., 2])).mean(0)


@pytest.mark.parametrize("size", [300, 20_000])
def test_the_interval_holds_the_true_share_95_times_in_100(size):
    truths, predictions = selection(size, [0.6, 0.25, 0.15], 0.7)
    assert coverage(spot_checks(truths, predictions, 200), truths) == pytest.approx([0.95] * 3, abs=0.025)


def test_a_rare_class_is_covered():
    truths, predictions = selection(20_000, [0.005, 0.5, 0.495], 0.7)
    assert coverage(spot_checks(truths, predictions, 200), truths)[0] > 0.92


def test_the_model_narrows_the_interval():
    truths, predictions = selection(20_000, [0.6, 0.25, 0.15], 0.8)
    helped, alone = (spot_checks(truths, predictions, 200, alone=alone) for alone in (False, True))
    assert ((helped[..., 2] - helped[..., 1]).mean(0) < 0.85 * (alone[..., 2] - alone[..., 1]).mean(0)).all()


def test_a_sample_without_mistakes_still_leaves_doubt():
    sample = [0] * 100 + [2] * 100
    negative = audit(sample, sample, [5000, 0, 5000])["shares"]["negative"]
    assert negative["low"] < 0.495 < 0.505 < negative["high"]


def test_too_few_labels_give_no_estimate():
    sample = [0] * (LEAST_LABELS - 1)
    assert audit(sample, sample, [1000, 0, 0]) is None
    assert audit([], [], [0, 0, 0]) is None


def test_a_selection_that_was_labelled_whole_is_known_exactly():
    shares = audit([0, 0, 0, 2], [0, 1, 1, 2], [1, 2, 1])["shares"]
    assert shares["negative"] == {"estimate": 0.75, "low": 0.75, "high": 0.75}


CLASS = st.integers(0, 2)


@given(
    st.lists(st.tuples(CLASS, CLASS), min_size=LEAST_LABELS, max_size=60),
    st.lists(st.integers(0, 10**9), min_size=3, max_size=3),
)
def test_estimates_sum_to_one_and_lie_in_their_intervals(sample, counts):
    shares = audit(*zip(*sample, strict=True), counts)["shares"].values()
    assert sum(share["estimate"] for share in shares) == pytest.approx(1, abs=2e-4)
    assert all(0 <= share["low"] <= share["estimate"] <= share["high"] <= 1 for share in shares)
