"""Oracles for the global search, which try every set of terms."""

import itertools
from functools import cmp_to_key

import numpy as np
from designs import random_problem

from icsel._engine import core
from icsel._input import read
from icsel._options import prepare


def allowed_models(oracle, parents=None):
    """Return the fit of every set of terms within the limits in which no term is idle."""
    parents = parents or [()] * len(oracle.blocks)
    fits = []
    for size in range(len(oracle.candidates) + 1):
        for chosen in itertools.combinations(oracle.candidates, size):
            terms = oracle.keep | set(chosen)
            needed = {parent for term in terms for parent in parents[term]}
            if needed <= terms and oracle.allows(fit := oracle.fit(terms)):
                leaves = terms - needed - oracle.keep
                if all(oracle.fit(terms - {term}).k < fit.k for term in leaves):
                    fits.append(fit)
    return fits


def ranked(oracle, parents=None):
    return sorted(allowed_models(oracle, parents), key=cmp_to_key(oracle.compare))


def by_size(oracle, parents=None):
    fits = [fit._replace(k=0) for fit in allowed_models(oracle, parents)]
    sizes = sorted({len(fit.terms) for fit in fits})
    return [oracle.best(fit for fit in fits if len(fit.terms) == size) for size in sizes]


def limited_problem(rng, most_terms=9):
    oracle, options = random_problem(rng, most_terms=most_terms)
    if rng.random() < 0.3:
        oracle.max_size = options["max_size"] = len(oracle.keep) + int(rng.integers(5))
    return oracle, options


def start(options, count=1, by_terms=False, parents=None):
    """Return the engine's search, which unlike the public calls takes steps and parents."""
    options = dict(options)
    X, y, weights, groups = (options.pop(key) for key in ("X", "y", "weights", "feature_groups"))
    data = read(X, y, weights, False, False, groups)
    plan = prepare(data.layout, method="global", parents=parents, **options).plan
    return core.GlobalSearch(data.rows(), plan, count, by_terms)


def terms_of(records):
    return [set(np.flatnonzero(flags)) for flags in records["selected"]]


def every_rss(blocks, y):
    """Return the RSS with an intercept of each set, whose bits are its terms; no aliasing.

    It is Gram-Schmidt on all the sets at once, in the widest floats that NumPy has.
    """
    rest = np.column_stack([np.ones(len(y)), *blocks, y]).astype(np.longdouble)
    triangle = np.zeros((rest.shape[1],) * 2, np.longdouble)
    for j, row in enumerate(triangle):
        unit = rest[:, j] / np.sqrt(rest[:, j] @ rest[:, j])
        row[j:] = unit @ rest[:, j:]
        rest[:, j:] -= np.outer(unit, row[j:])
    without = triangle[None, 1:, 1:]
    for block in blocks:
        within = without
        for _ in block.T:
            unit = within[..., :1] / np.sqrt((within[..., :1] ** 2).sum(1, keepdims=True))
            within = within[..., 1:] - unit * (unit * within[..., 1:]).sum(1, keepdims=True)
        without = np.concatenate([without[..., block.shape[1] :], within])
    return (without**2).sum((1, 2)).astype(float)
