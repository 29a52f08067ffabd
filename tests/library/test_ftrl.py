import math

import numpy as np
import pytest
from scipy.sparse import csr_array

from moodwire.learning.ftrl import Ftrl, Rule
from moodwire.learning.learner import RULE


def transcription(samples, features, classes, rule, ceiling):
    """The equations, one line each."""
    w, z, m, v, e, t, inverse = ({(i, k): 0.0 for i in range(features) for k in range(classes)} for _ in range(7))
    for x, label in samples:
        scores = [math.exp(sum(w[i, k] * value for i, value in x.items())) for k in range(classes)]
        for (i, value), k in ((item, k) for item in x.items() for k in range(classes)):
            c, g = (i, k), (scores[k] / sum(scores) - (k == label)) * value
            if rule.adamdelta:
                t[c] += 1
                m[c] = rule.rho1 * m[c] + (1 - rule.rho1) * g  # 9
                v[c] = rule.rho2 * v[c] + (1 - rule.rho2) * g**2  # 10
                g = m[c] / (1 - rule.rho1 ** t[c])  # 11
                v_hat = v[c] / (1 - rule.rho2 ** t[c])  # 12
                r_hat = math.sqrt(e[c] + rule.epsilon) / (1 - rule.rho3 ** t[c])  # 13
                eta = min(r_hat / (math.sqrt(v_hat) + rule.epsilon), ceiling)
                e[c] = rule.rho2 * e[c] + (1 - rule.rho2) * (eta * g) ** 2  # 14, 15
            else:
                v[c] += g**2
                eta = ceiling / (rule.beta + math.sqrt(v[c]))  # 16
            z[c] += g - (1 / eta - inverse[c]) * w[c]  # 17, 22
            inverse[c] = 1 / eta
            w[c] = 0 if abs(z[c]) <= rule.l1 else -(z[c] - math.copysign(rule.l1, z[c])) / (1 / eta + rule.l2)  # 18, 19
    return np.array([[w[i, k] for k in range(classes)] for i in range(features)])


def learn(ftrl, rows, labels):
    return ftrl.learn(csr_array(rows), np.zeros((len(labels), 3)), np.eye(3)[labels], np.ones(len(labels)))


@pytest.mark.parametrize("adamdelta", [True, False])
def test_compiled_rule_matches_the_equations(adamdelta):
    rng, rule = np.random.default_rng(0), Rule(adamdelta, l1=0.8, l2=0.1)
    rows = rng.normal(size=(200, 30)) * (rng.random((200, 30)) < np.linspace(0.01, 0.4, 30))
    labels = rows[:, -3:].argmax(1)
    ftrl = Ftrl(np.full(30, 0.5), 3, rule, np.float64)
    learn(ftrl, rows, labels)
    samples = [({i: row[i] for i in np.flatnonzero(row)}, label) for row, label in zip(rows, labels, strict=True)]
    assert ftrl.weights() == pytest.approx(transcription(samples, 30, 3, rule, 0.5), abs=1e-7)
    assert 0 < (ftrl.weights() == 0).mean() < 0.5


def test_a_million_updates_leave_it_finite_and_able_to_learn():
    rng, ftrl = np.random.default_rng(0), Ftrl(np.full(6, 0.25), 3, RULE)
    features = rng.integers(0, 6, 1_000_000)
    labels = np.where(features < 3, features, rng.integers(0, 3, len(features)))  # half certain, half noise
    learn(ftrl, np.eye(6)[features], labels)
    assert np.abs(ftrl.weights()).max() < 30
    features = rng.integers(0, 6, 3_000)
    predicted = learn(ftrl, np.eye(6)[features], (features + 1) % 3).argmax(1)
    assert (predicted == (features + 1) % 3)[-500:].all()
