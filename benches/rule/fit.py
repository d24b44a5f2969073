"""Fits the coefficients of src/adapt/auto/rule.rs to the survey, and prints them with what they gain.

python -m benches.rule.fit

The gain is a step function of the weights, so the fit follows the gradient of its mean over noisy weights. That also
keeps the rule away from choices whose neighbours lose.
"""

import pickle
from collections import Counter
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from benches.accuracy.measures import print_table
from benches.rule.cases import CLUSTERS, EVIDENCE, SHARES, SURVEY, Case, Floats

# The statistics of each of the rule's four linear functions, with the sign that their meaning allows.
TERMS = {
    "evidence": "+class_size +length +coherence +separation +shared_doubts +bare +literalness +clear_disputes"
    " +endorsement -imbalance -skewness",
    "shares": "+skewness +kept_imbalance +reliability -persistence",
    "distinct": "+reliability +clear_separation -crowding +endorsement +shared_doubts -scarcity",
    "faithful": "+agreement -residual -drift -depth -growth +length",
}
# A change of this size in each function's value has about the same effect.
UNITS = np.array([[1], [0.6], [2], [2]])
WAYS = ["words alone", "with e5", "vectors alone"]
# For each kind of batch and each way, the worth of a point of mean gain, and the cost of harming every batch. Real
# classifiers count most. The other kinds of the survey are held out.
WORTH = {
    "scorecard": ((7, 1.5, 0.3), (0, 0, 0)),
    "vendors": ((8, 24, 1), (0, 0, 0)),
    "parts of vendors": ((1, 2, 0.3), (35, 35, 6)),
    "stress tune": ((0.6, 0.6, 0.1), (100, 260, 30)),
    "other tune": ((4, 4, 0.6), (120, 180, 25)),
    "invented": ((1, 0, 0), (20, 0, 0)),
}
# The scorecard's groups of awkward batches count this many times.
AWKWARD: dict[str, dict[str, float]] = {"words alone": {"small": 2.2, "tiny": 2.2}, "with e5": {"skewed": 3, "tiny": 3}}
# The cost of each point that a task of a scorecard loses beyond half a point.
COST_OF_A_REAL_LOSS = 0.7
STEPS, NOISE, RIDGE, LEARNING_RATE = 3000, 0.3, 0.1, 0.025


def weights(values: Floats) -> list[Floats]:
    """As `Weights` and the combiner make them of the four functions' values."""
    trust = np.clip(((expit(values[2]) * expit(values[3])) ** 3 - 0.003) / 0.98, 0, 1)
    return [(0.25 + 10 * expit(values[0])) * (1 - trust), np.clip(values[1], 0, 1), 30 * trust]


def gain_of(cases: list[Case]) -> Callable[[Floats], Floats]:
    """Each case's gain, between the points of its grid."""
    grids, each = np.array([case.gains for case in cases], np.float32), np.arange(len(cases))

    def gain(values: Floats) -> Floats:
        axes = (EVIDENCE, SHARES, CLUSTERS)
        places = np.array([np.interp(w, axis, range(len(axis))) for w, axis in zip(weights(values), axes, strict=True)])
        below = np.minimum(places.astype(int), np.array(grids.shape[1:])[:, None] - 2)
        corners = (below + np.array(step)[:, None] for step in np.ndindex(2, 2, 2))
        return np.asarray(sum(np.prod(1 - abs(places - at), 0) * grids[each, *at] for at in corners))

    return gain


def harm_limits(cases: list[Case]) -> Floats:
    """A batch is harmed if it loses more than a point and more than two documents."""
    return np.array([max(1, 250 / case.documents) for case in cases])


def utility_of(cases: list[Case]) -> Callable[[Floats], Floats]:
    counts = Counter((case.kind, case.way) for case in cases)
    worth, cost = np.array([np.array(WORTH[c.kind])[:, WAYS.index(c.way)] / counts[c.kind, c.way] for c in cases]).T
    worth *= [AWKWARD.get(case.way, {}).get(case.group, 1) * (case.group != "simulated-strong") for case in cases]
    # A few great gains must not pay for many losses.
    most = np.array([100 if case.kind in ("scorecard", "invented") else 12 for case in cases])
    is_real = np.array([c.kind in ("scorecard", "vendors") and c.group != "tiny" and c.way != WAYS[2] for c in cases])
    limits, gain_at = harm_limits(cases), gain_of(cases)

    def utility(values: Floats) -> Floats:
        gain = gain_at(values)
        harm = np.clip((-gain / limits - 0.6) / 0.8, 0, 1) + 0.15 * np.maximum(-gain - 2, 0)
        real_loss = is_real * np.clip(-gain - 0.5, 0, 4)
        return np.asarray(worth * np.minimum(gain, most) - cost * harm - COST_OF_A_REAL_LOSS * real_loss)

    return utility


def fit(cases: list[Case], statistics: Floats, signs: NDArray[np.int64]) -> Floats:
    """For each function, its intercept and a coefficient for each statistic. The search is Adam's."""
    means, spreads = statistics.mean(1, keepdims=True), statistics.std(1, keepdims=True)
    inputs = np.vstack([np.ones(len(cases)), (statistics - means) / spreads])
    signs = np.hstack([np.zeros((len(TERMS), 1), int), signs])
    utility, chance = utility_of(cases), np.random.default_rng(0)
    coefficients, is_free = 0.3 * signs, signs != 0
    coefficients[:, 0], is_free[:, 0] = [-2.3, 0.6, -1, 1], True
    momentum, scale = np.zeros(signs.shape), np.zeros(signs.shape)
    for step in range(STEPS):
        # More noise at first keeps the search out of small hollows.
        noise = NOISE * UNITS * max(1, 3 - 4 * step / STEPS)
        values, shift = coefficients @ inputs, chance.normal(size=(len(TERMS), len(cases)))
        slopes = (utility(values + noise * shift) - utility(values - noise * shift)) * shift / (2 * noise)
        gradient = is_free * (slopes @ inputs.T - RIDGE * abs(signs) * coefficients / UNITS**2)
        momentum, scale = 0.9 * momentum + 0.1 * gradient, 0.99 * scale + 0.01 * gradient**2
        rate = LEARNING_RATE * UNITS * min(1, 2 - 2 * step / STEPS)
        coefficients += rate * momentum / (np.sqrt(scale / (1 - 0.99 ** (step + 1))) + 1e-6)
        coefficients[coefficients * signs < 0] = 0
    slopes = coefficients[:, 1:] / spreads.T
    return np.hstack([coefficients[:, :1] - slopes @ means, slopes])


def print_gains(cases: list[Case], gains: Floats) -> None:
    def cells(kind: str, way: str) -> list[str]:
        chosen = np.array([(c.kind, c.way) == (kind, way) and c.group != "simulated-strong" for c in cases])
        own, limits = gains[chosen], harm_limits(cases)[chosen]
        harmed = f"{(own < -limits).sum()} of {len(own)}"
        return [f"{own.mean():+.2f}", f"{own.min():+.1f}", harmed] if len(own) else [""] * 3

    header = ["batches", *(name for way in WAYS for name in (way, "worst", "harmed"))]
    kinds = dict.fromkeys(case.kind for case in cases)
    print_table(header, ([kind, *(cell for way in WAYS for cell in cells(kind, way))] for kind in kinds))


def print_ablation(cases: list[Case], values: Floats) -> None:
    changes: dict[str, dict[int, float]] = {
        "nothing": {},
        "`trust` is 0": {2: -50},
        "`trust` is 1": {2: 50, 3: 50},
        "distinct clusters are taken for the classes": {3: 50},
        "`evidence` is 1": {0: np.log(0.75 / 9.25)},
        "`shares` is 1": {1: 1},
        "`shares` is 0": {1: 0},
    }
    gain_at, limits, rows = gain_of(cases), harm_limits(cases), []
    kinds, ways = np.array([(c.kind if c.group != "simulated-strong" else "", c.way) for c in cases]).T
    for name, change in changes.items():
        gains = gain_at(
            np.array([np.full_like(own, change[i]) if i in change else own for i, own in enumerate(values)])
        )
        row: list[object] = [name]
        for way in (ways == "with e5", ways == "words alone"):
            row += [f"{gains[way & (kinds == kind)].mean():+.1f}" for kind in ("scorecard", "vendors")]
            row.append((gains < -limits)[way & np.char.endswith(kinds, "report")].sum())
        rows.append(row)
    figures = ["scorecard", "vendors", "harmed"]
    print_table(["change", *(f"{way}: {name}" for way in ("e5", "words") for name in figures)], rows)


def main() -> None:
    cases: list[Case] = pickle.loads(SURVEY.read_bytes())
    names = list(cases[0].statistics)
    statistics = np.array([[case.statistics[name] for case in cases] for name in names])
    signs = np.array([[(f"+{n}" in t.split()) - (f"-{n}" in t.split()) for n in names] for t in TERMS.values()])
    fitted = [place for place, case in enumerate(cases) if case.kind in WORTH]
    coefficients = fit([cases[place] for place in fitted], statistics[:, fitted], signs).round(2)
    for (function, terms), (intercept, *slopes) in zip(TERMS.items(), coefficients, strict=True):
        products = (f"{t[0]} {abs(slopes[names.index(t[1:])])} * of.{t[1:]}" for t in terms.split())
        print(f"let {function} = {intercept}", *products, end=";\n")
    values = coefficients[:, :1] + coefficients[:, 1:] @ statistics
    print_gains(cases, gain_of(cases)(values))
    print_ablation(cases, values)


if __name__ == "__main__":
    main()
