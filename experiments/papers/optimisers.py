"""The six optimisers that the FTRL-Adamdelta paper compares, and its Algorithm 1 as printed.

They share one compiled loop, so that their times differ by their arithmetic alone. Adamdelta is the product's.
"""

import math

import numpy as np
from numba import njit

from moodwire.learning.ftrl import STATE, WEIGHT, E, M, Rule, T, V, Z, adamdelta

NAMES = ("SGD", "Momentum", "Adagrad", "Adadelta", "Adam", "Adamdelta")
SGD, MOMENTUM, ADAGRAD, ADADELTA, ADAM, ADAMDELTA, PRINTED_FTRL = range(7)


def fresh(weights):
    state = np.zeros((len(weights), STATE))
    state[:, WEIGHT] = weights
    return state


@njit(inline="always")
def _change(kind, s, g, rate, rule):
    if kind == SGD:
        return -rate * g
    if kind == MOMENTUM:
        s[M] = rule.rho1 * s[M] + g
        return -rate * s[M]
    if kind == ADAGRAD:
        s[V] += g * g
        return -rate * g / math.sqrt(s[V] + rule.epsilon)
    if kind == ADADELTA:
        s[V] = rule.rho1 * s[V] + (1 - rule.rho1) * g * g
        change = -g * math.sqrt(s[E] + rule.epsilon) / math.sqrt(s[V] + rule.epsilon)
        s[E] = rule.rho1 * s[E] + (1 - rule.rho1) * change * change
        return change
    if kind == ADAM:
        s[T] += 1
        s[M] = rule.rho1 * s[M] + (1 - rule.rho1) * g
        s[V] = rule.rho2 * s[V] + (1 - rule.rho2) * g * g
        m_hat, v_hat = s[M] / (1 - rule.rho1 ** s[T]), s[V] / (1 - rule.rho2 ** s[T])
        return -rate * m_hat / (math.sqrt(v_hat) + rule.epsilon)
    rms, v_before = math.sqrt(s[E] + rule.epsilon), s[V]
    eta, m_hat = adamdelta(s, g, rule, np.inf)
    if kind == ADAMDELTA:
        return -eta * m_hat
    sigma = (math.sqrt(s[V]) - math.sqrt(v_before)) / rms  # equation 21
    s[Z] += m_hat - sigma * s[WEIGHT]
    return -eta * math.copysign(max(abs(s[Z]) - rule.l1, 0.0), s[Z]) - s[WEIGHT]


@njit
def step(kind: int, state, gradient, rate: float, rule: Rule) -> None:
    for coordinate in range(len(state)):
        change = _change(kind, state[coordinate], gradient[coordinate], rate, rule)
        state[coordinate, WEIGHT] += change


@njit
def learn_online(kind: int, state, features, labels, rate: float, rule: Rule) -> None:
    """Logistic regression, a sample an iteration."""
    for row in range(len(labels)):
        chance = 0.5 + 0.5 * math.tanh(0.5 * (state[:, WEIGHT] * features[row]).sum())
        step(kind, state, (chance - labels[row]) * features[row], rate, rule)
