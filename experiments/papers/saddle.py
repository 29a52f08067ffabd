"""The FTRL-Adamdelta paper's first experiment: six optimisers leave the saddle z = -2(x² - y²)."""

import numpy as np

from experiments.common import drawing, table
from experiments.papers.optimisers import ADADELTA, NAMES, fresh, step
from moodwire.learning.ftrl import WEIGHT, Rule

START = (0.001, 0.8)
RULE = Rule(rho1=0.9, rho2=0.99, rho3=0.95, epsilon=1e-8)
RATES = (0.05, 0.01, 0.05, 0.0, 0.05, 0.0)
PAPER_STEPS = (40, 45, 85, 84, 25, 45)
# The paper stops each path "at the position shown" in a figure. The edge of its plot is our reading of that.
EDGE = 1.0
_MOST_STEPS = 5_000


def path(kind, rule=RULE):
    state, points = fresh(START), [START]
    while abs(points[-1][0]) < EDGE and len(points) <= _MOST_STEPS:
        step(kind, state, state[:, WEIGHT] * (-4, 4), RATES[kind], rule)
        points.append(tuple(state[:, WEIGHT]))
    return np.array(points)


def paths(_):
    walked = [path(kind) for kind in range(len(NAMES))]
    lines = [
        (name, steps, len(own) - 1, float(own[min(steps, len(own) - 1), 0]))
        for name, steps, own in zip(NAMES, PAPER_STEPS, walked, strict=True)
    ]
    quick = path(ADADELTA, RULE._replace(epsilon=1e-4))
    lines.append(("Adadelta, ε = 1e-4", 12, len(quick) - 1, float(quick[min(12, len(quick) - 1), 0])))
    table(("optimiser", "paper", "ours", "our x after the paper's count"), lines)

    x, y = np.meshgrid(np.linspace(-0.3, 1.2, 60), np.linspace(-0.7, 1, 60))
    with drawing("saddle", (11, 4.5)) as figure:
        surface, contours = figure.add_subplot(121, projection="3d", elev=30, azim=-50), figure.add_subplot(122)
        surface.plot_wireframe(x, y, 2 * (y**2 - x**2), color="0.8", linewidth=0.4, rcount=20, ccount=20)
        contours.contour(x, y, 2 * (y**2 - x**2), 20, colors="0.85", linewidths=0.6)
        for name, own in zip(NAMES, walked, strict=True):
            surface.plot(*own.T, 2 * (own[:, 1] ** 2 - own[:, 0] ** 2))
            contours.plot(*own.T, ".-", markersize=4, linewidth=0.8, label=f"{name}, {len(own) - 1:,} steps")
        surface.set(xlabel="x", ylabel="y", zlabel="z")
        contours.set(xlabel="x", ylabel="y")
        contours.legend(frameon=False, loc="lower right")
