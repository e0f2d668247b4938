"""The stepping searches under BIC, beside the fastest peer and a bare X.T @ X."""

import warnings
from contextlib import ExitStack
from functools import partial

import icsel

from ..problems import STEPPING
from ._report import faster, within
from ._timing import RSession, r_has, race

METHODS = ["descending", "comparative", "reversed", "adapted_reversed", "forward", "nested"]
FLOOR_TARGETS = {"medium": 1.5, "narrow": 1.5, "tall": 1.5, "wide": 2}


def run():
    for name, problem in STEPPING.items():
        X, y = problem.data()
        ours = {
            method: partial(icsel.select, X, y, criterion="bic", method=method)
            for method in [*METHODS, "stepwise"]
        }
        ours["default"] = partial(icsel.select, X, y)
        ours["floor"] = partial(X.T.__matmul__, X)
        with warnings.catch_warnings(action="ignore"), ExitStack() as stack:
            peers = python_peers(X, y, problem.size)
            if r_has("leaps"):
                peers |= r_peers(stack.enter_context(RSession(X=X, y=y)), X)
            seconds = race(ours | peers)
        yield from judge(name, seconds, sorted(peers, key=seconds.get))


def judge(name, seconds, peers):
    """Report on one problem; `peers` has the fastest first."""
    target = 20 if name == "tiny" else 10
    for method in ["default", *METHODS]:
        label = name if method == "default" else f"  {method}"
        yield faster(label, seconds[method], peers[0], seconds[peers[0]], target)
        if method == "default":
            for peer in peers[1:]:
                yield faster("", seconds[method], peer, seconds[peer])
        if method == "default" or name in FLOOR_TARGETS:
            yield within("", seconds[method], "X.T @ X", seconds["floor"], FLOOR_TARGETS.get(name))
    slowest = max(METHODS, key=seconds.get)
    yield within("  stepwise", seconds["stepwise"], slowest, seconds[slowest], 2)


def python_peers(X, y, size):
    """fastcan is told the true size, and abess a range up to twice that."""
    from abess import LinearRegression
    from fastcan import FastCan
    from sklearn.linear_model import LassoLarsIC

    abess = partial(LinearRegression, ic_type="bic")
    peers = {
        "fastcan": lambda: FastCan(size, verbose=0).fit(X, y),
        "LassoLarsIC": lambda: LassoLarsIC("bic").fit(X, y),
    }
    if X.size <= 10_000_000:  # beyond this abess is far from the fastest, and takes too long
        peers["abess"] = lambda: abess(path_type="gs", s_min=0, s_max=2 * size).fit(X, y)
    if size <= 2:  # where trying each size can beat the golden-section search
        peers["abess, each size"] = lambda: abess(support_size=range(2 * size + 1)).fit(X, y)
    return peers


def r_peers(r, X):
    r.run("library(leaps)")
    peers = {"leaps": r.timer("regsubsets(X, y, nvmax = ncol(X), method = 'backward')")}
    if X.size <= 50_000:  # step refits every candidate
        r.run("table <- data.frame(X, y)")
        peers["step"] = r.timer("step(lm(y ~ ., table), k = log(length(y)), trace = 0)")
    return peers
