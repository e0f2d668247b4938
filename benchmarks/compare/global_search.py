"""The global search, beside R's lmSubsets if it is installed (it takes some minutes)."""

from functools import partial

import icsel

from ..problems import GLOBAL, Problem
from ._report import Line, duration, faster, within
from ._timing import RSession, r_has, race

EACH_SIZE = {"short40": GLOBAL["short40"][0], "noisy60": Problem(500, 60, 10, rho=0.7, snr=1)}


def run():
    for name, (problem, criterion) in GLOBAL.items():
        X, y = problem.data()
        best = partial(icsel.select, X, y, criterion=criterion, method="global")
        code = f"lmSelect(X, y, penalty = '{criterion.upper()}')"
        yield against_lmsubsets(name, best, code, X, y, 30 if name == "short40" else 1_000)
        seconds = race({"best": best, "top": partial(icsel.top_models, X, y, criterion=criterion)})
        yield within("  top_models", seconds["top"], "the single best", seconds["best"], 5)
    for name, problem in EACH_SIZE.items():
        X, y = problem.data()
        sizes = partial(icsel.best_per_size, X, y)
        yield against_lmsubsets(f"best_per_size, {name}", sizes, "lmSubsets(X, y)", X, y, 10)


def against_lmsubsets(label, call, code, X, y, target):
    if not r_has("lmSubsets"):
        return Line(label, duration(race({"icsel": call})["icsel"]), "no lmSubsets", "", "")
    with RSession(X=X, y=y) as r:
        r.run("library(lmSubsets); colnames(X) <- paste0('x', seq_len(ncol(X)))")
        seconds = race({"icsel": call, "lmSubsets": r.timer(code)})
    return faster(label, seconds["icsel"], "lmSubsets", seconds["lmSubsets"], target)
