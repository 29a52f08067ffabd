"""Adamdelta, and multinomial FTRL-Proximal at the Adamdelta or the Adagrad rate, in the paper's letters.

docs/feedback.md gives each departure from the printed algorithm and its reason.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from moodwire.arrays import Floats, Ints

# What is kept for each coordinate.
WEIGHT, Z, M, V, E, T, INVERSE_ETA = range(7)
STATE = 7


class Rule(NamedTuple):
    adamdelta: bool = True  # else Adagrad, with alpha the coordinate's ceiling
    l1: float = 0.0
    l2: float = 0.0
    rho1: float = 0.9
    rho2: float = 0.99
    rho3: float = 0.99
    epsilon: float = 1e-5
    beta: float = 1.0


@njit(cache=True, nogil=True, inline="always")
def adamdelta(s: Any, g: float, rule: Rule, ceiling: float) -> tuple[float, float]:
    """Equations 9 to 15 on one coordinate's state. Gives the rate and the corrected gradient."""
    s[T] += 1
    s[M] = rule.rho1 * s[M] + (1 - rule.rho1) * g
    s[V] = rule.rho2 * s[V] + (1 - rule.rho2) * g * g
    m_hat = s[M] / (1 - rule.rho1 ** s[T])
    v_hat = s[V] / (1 - rule.rho2 ** s[T])
    r_hat = math.sqrt(s[E] + rule.epsilon) / (1 - rule.rho3 ** s[T])
    eta = min(r_hat / (math.sqrt(v_hat) + rule.epsilon), ceiling)
    s[E] = rule.rho2 * s[E] + (1 - rule.rho2) * (eta * m_hat) ** 2
    return eta, m_hat


@njit(cache=True, nogil=True, inline="always")
def _update(s: Any, g: float, rule: Rule, ceiling: float) -> None:
    if rule.adamdelta:
        eta, g = adamdelta(s, g, rule, ceiling)
    else:
        s[V] += g * g
        eta = ceiling / (rule.beta + math.sqrt(s[V]))
    sigma = 1 / eta - s[INVERSE_ETA]
    s[INVERSE_ETA] = 1 / eta
    s[Z] += g - sigma * s[WEIGHT]
    s[WEIGHT] = -math.copysign(max(abs(s[Z]) - rule.l1, 0.0), s[Z]) / (1 / eta + rule.l2)


@njit(cache=True, nogil=True)
def _learn(state: Any, ceilings: Any, rule: Rule, rows: Any, logits: Any, targets: Any, weights: Any) -> None:
    offsets, features, values = rows
    for row in range(len(logits)):
        for at in range(offsets[row], offsets[row + 1]):
            for k in range(logits.shape[1]):
                logits[row, k] += state[features[at], k, WEIGHT] * values[at]
        chances = np.exp(logits[row] - logits[row].max())
        errors = (chances / chances.sum() - targets[row]) * weights[row]
        for at in range(offsets[row], offsets[row + 1]):
            for k in range(logits.shape[1]):
                _update(state[features[at], k], errors[k] * values[at], rule, ceilings[features[at]])


class Ftrl:
    """Logistic regression that starts at zero and adds to given logits."""

    def __init__(self, ceilings: Floats, classes: int, rule: Rule, precision: type = np.float32) -> None:
        """`ceilings` caps each feature's rate."""
        self._ceilings, self._rule = ceilings.astype(np.float64), rule
        self.state: Floats = np.zeros((len(ceilings), classes, STATE), precision)

    def weights(self, features: Ints | slice = slice(None)) -> Floats:
        return self.state[features, :, WEIGHT]

    def learn(self, rows: csr_array, base_logits: Floats, targets: Floats, weights: Floats) -> Floats:
        """Learns the rows in order, and gives the logits that each had just before it was learnt."""
        logits = base_logits.astype(np.float64)
        arrays = (rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data.astype(np.float64))
        _learn(
            self.state,
            self._ceilings,
            self._rule,
            arrays,
            logits,
            targets.astype(np.float64),
            weights.astype(np.float64),
        )
        return logits


def compile_kernel() -> None:
    """So that the first label does not wait for the compiler."""
    nothing = np.zeros((0, 1))
    Ftrl(np.zeros(1), 1, Rule()).learn(csr_array(nothing), nothing, nothing, np.zeros(0))
