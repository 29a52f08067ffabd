"""How good a set of predictions is."""

from typing import Any

import numpy as np

from moodwire.arrays import Floats, Ints
from moodwire.posts.labels import CLASSES, NEGATIVE, NEUTRAL, POSITIVE

_CALIBRATION_BINS = 15


def confusion(truth: Ints, predicted: Ints) -> Ints:
    """Rows are true classes."""
    return np.bincount(truth * len(CLASSES) + predicted, minlength=len(CLASSES) ** 2).reshape(len(CLASSES), -1)


def average_recall(truth: Ints, predicted: Ints) -> float:
    matrix = confusion(truth, predicted)
    present = matrix.sum(1) > 0
    return float((matrix.diagonal()[present] / matrix.sum(1)[present]).mean())


def measure(truth: Ints, probabilities: Floats) -> dict[str, Any]:
    """Where no row is neutral, the sign of the score decides."""
    if NEUTRAL not in truth:
        probabilities = probabilities * np.array([1, 0, 1]) + np.array([1e-9, 0, 1e-9])
        probabilities /= probabilities.sum(1, keepdims=True)
    predicted, confidence = probabilities.argmax(1), probabilities.max(1)
    matrix = confusion(truth, predicted)
    f1 = 2 * matrix.diagonal() / np.maximum(matrix.sum(0) + matrix.sum(1), 1)
    bins = np.minimum(confidence * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    gaps = np.bincount(bins, weights=(predicted == truth) - confidence)
    figures = {
        "average_recall": average_recall(truth, predicted),
        "macro_f1": f1[matrix.sum(1) > 0].mean(),
        "f1_pn": f1[[NEGATIVE, POSITIVE]].mean(),
        "accuracy": (predicted == truth).mean(),
        "calibration_error": np.abs(gaps).sum() / len(truth),
    }
    rounded = {name: round(float(value), 4) for name, value in figures.items()}
    return {"rows": len(truth), **rounded, "confusion": matrix.tolist()}
