"""The optimisers that docs/papers.md compares are what their names say."""

import importlib.util

import numpy as np
import pytest

from experiments.papers import optimisers
from moodwire.learning.ftrl import WEIGHT, Rule
from tests.support import require

RULE, RATE = Rule(rho1=0.9, rho2=0.99, epsilon=1e-8), 0.05
IN_TORCH = {
    "SGD": ("SGD", {"lr": RATE}),
    "Momentum": ("SGD", {"lr": RATE, "momentum": 0.9}),
    "Adagrad": ("Adagrad", {"lr": RATE, "initial_accumulator_value": 1e-8, "eps": 0}),
    "Adadelta": ("Adadelta", {"lr": 1, "rho": 0.9, "eps": 1e-8}),
    "Adam": ("Adam", {"lr": RATE, "betas": (0.9, 0.99), "eps": 1e-8}),
}


@pytest.mark.parametrize("name", IN_TORCH)
def test_an_optimiser_takes_the_same_steps_as_torch(name):
    require(importlib.util.find_spec("torch"), "needs the `train` extra")
    import torch

    weights, state = torch.zeros(3, dtype=torch.float64, requires_grad=True), optimisers.fresh(np.zeros(3))
    theirs = getattr(torch.optim, IN_TORCH[name][0])([weights], **IN_TORCH[name][1])
    for gradient in np.random.default_rng(0).normal(size=(30, 3)):
        weights.grad = torch.from_numpy(gradient)
        theirs.step()
        optimisers.step(optimisers.NAMES.index(name), state, gradient, RATE, RULE)
    assert state[:, WEIGHT] == pytest.approx(weights.tolist(), rel=1e-9)
