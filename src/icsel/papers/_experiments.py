"""The experiments. Each measures some quantities at one size."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import signal

import icsel
from icsel import theory
from icsel.basis import Legendre, Monomial

METHODS = ("global", "comparative", "reversed", "adapted_reversed", "descending")
SIZES = (30, 100, 300, 1_000, 10_000)

# x is uniform on [-1, 1], and the noise has variance 1.
SETTINGS = {
    "Legendre": (Legendre(8), np.array([1, 0, 0.8, 0, 0, 0.6, 0, 0])),
    "monomials": (Monomial(4), np.array([0, 2, 2, 0])),
}
ROOT_N = "alpha = sqrt n"
CRITERIA: dict[str, icsel.Criterion] = {
    ROOT_N: icsel.PenalizedRSS(math.sqrt),
    "alpha = 2": icsel.Baraud(1, sigma2=1),
    "BIC": icsel.BIC(),
    "HQ(c=1)": icsel.HQ(c=1),
}
RIVALS: dict[str, icsel.Criterion] = {
    "AIC": icsel.AIC(),
    "HQ(c=0.5)": icsel.HQ(c=0.5),
    "HQ(c=1)": icsel.HQ(c=1),
    "HQ(c=1.5)": icsel.HQ(c=1.5),
    "BIC": icsel.BIC(),
}


class Measure(NamedTuple):
    """The value of a quantity for one rule at one size, usually n."""

    quantity: str
    case: str
    rule: str
    size: int
    value: float
    stderr: float = 0.0


Experiment = Callable[[int, np.random.Generator], Iterator[Measure]]


def recovery_and_risk(
    setting: str, n: int, reps: int, rng: np.random.Generator
) -> Iterator[Measure]:
    """Coq's Theorems 3.1, 4.1 and 4.2, all on the same samples."""
    basis, coef = SETTINGS[setting]
    gram = basis.gram()
    rules = [(name, method) for name in CRITERIA for method in METHODS]
    results = theory.compare(
        basis,
        coef,
        n,
        [(CRITERIA[name], method) for name, method in rules],
        truncate=10 / np.linalg.eigvalsh(gram)[0],
        reps=reps,
        rng=rng,
    )
    oracles = {
        ROOT_N: ("risk", theory.risk(coef != 0, coef, gram, 1, n)),
        "alpha = 2": ("nested risk", theory.nested_oracle(coef, gram, 1, n).risk),
    }
    for (name, method), found in zip(rules, results, strict=True):
        case = f"{setting}, {name}"
        yield Measure("recovery", case, method, n, found.recovery, found.recovery_stderr)
        if name in oracles:
            quantity, unit = oracles[name]
            yield Measure(quantity, case, method, n, found.risk / unit, found.risk_stderr / unit)


def evaluations(d: int, reps: int, rng: np.random.Generator) -> Iterator[Measure]:
    """Coq's Table 1: the criteria evaluated, for d functions of which every third matters."""
    X = Legendre(d)(rng.uniform(-1, 1, 1_000))
    Y = X[:, ::3].sum(axis=1, keepdims=True) + rng.standard_normal((len(X), min(reps, 20)))
    for method in METHODS:
        table = icsel.select_many(
            X, Y, criterion=CRITERIA[ROOT_N], method=method, fit_intercept=False
        )
        counts = [table.at(i).n_evaluated for i in range(len(table))]
        yield Measure("evaluations", "Legendre, n = 1,000", method, d, float(np.mean(counts)))


def overfitting(n: int, reps: int, rng: np.random.Generator) -> Iterator[Measure]:
    """Suzuki's Theorem 1: two coefficients, too large to miss, against one more."""
    rules = [(criterion, "nested") for criterion in RIVALS.values()]
    results = theory.compare(Legendre(3), [9, 9, 0], n, rules, reps=reps, rng=rng)
    for name, found in zip(RIVALS, results, strict=True):
        yield Measure(
            "overfitting", "simulated", name, n, 1 - found.recovery, found.recovery_stderr
        )


def overfitting_formulas(n: int, reps: int, rng: np.random.Generator) -> Iterator[Measure]:
    for extra in (1, 3):
        for name, criterion in RIVALS.items():
            for kind, exact in (("exact", True), ("chi-squared", False)):
                chance = theory.overfit_probability(n, 2, extra, criterion=criterion, exact=exact)
                yield Measure("overfitting formula", f"{kind}, {extra} extra", name, n, chance)


def ar_order(n: int, reps: int, rng: np.random.Generator) -> Iterator[Measure]:
    """Suzuki's section 2: how often Yule-Walker finds the order of an AR(2), among 0 to 8."""
    burn_in = 100
    series = signal.lfilter([1], [1, -0.6, 0.3], rng.standard_normal((reps, burn_in + n)))
    for name, criterion in RIVALS.items():
        found = icsel.select_ar_many(series[:, burn_in:].T, max_order=8, criterion=criterion)
        share = float(np.mean(found.order == 2))
        yield Measure("order", "AR(2)", name, n, share, math.sqrt(share * (1 - share) / reps))


def experiments(largest: int) -> list[tuple[Experiment, int]]:
    """List the experiments with n up to `largest`, and the rough cost of each."""
    listed: list[tuple[Experiment, int]] = [
        *((partial(evaluations, d), 10) for d in (4, 8, 16, 32)),
        *((partial(overfitting_formulas, n), 1) for n in (20, 100, 1_000, 10_000)),
    ]
    for n in (n for n in SIZES if n <= largest):
        listed += [(partial(recovery_and_risk, name, n), 3 * n + 2_000) for name in SETTINGS]
        listed += [(partial(overfitting, n), 2 * n), (partial(ar_order, n), n)]
    return listed


def repeat(experiment: Experiment, parts: Iterator[int], rng: np.random.Generator) -> list[Measure]:
    """Run an experiment in parts of equal size, and pool their measures."""
    pooled = []
    for same in zip(*[list(experiment(reps, rng)) for reps in parts], strict=True):
        value = float(np.mean([measure.value for measure in same]))
        stderr = math.hypot(*(measure.stderr for measure in same)) / len(same)
        pooled.append(same[0]._replace(value=value, stderr=stderr))
    return pooled
