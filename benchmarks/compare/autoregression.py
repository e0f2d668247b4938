"""Autoregressive orders, beside R's ar.yw and statsmodels' ar_select_order."""

from functools import partial

import icsel

from ..problems import SERIES, autoregressive
from ._report import faster
from ._timing import RSession, r_has, race


def run():
    for n, max_order in SERIES.values():
        x = autoregressive(n)
        size = f"n={n:,}, K={max_order}"
        if r_has():
            yield yule_walker(f"Yule-Walker, {size}", x, max_order)
        yield least_squares(f"OLS, {size}", x, max_order)
        yield least_squares(f"OLS, walk, {size}", x.cumsum(), max_order)
    for estimator in ("yule_walker", "ols"):
        yield many(estimator, *SERIES["short"])


def yule_walker(label, x, max_order):
    ours = partial(icsel.select_ar, x, max_order=max_order, criterion="aic")
    with RSession(x=x) as r:
        seconds = race({"icsel": ours, "R": r.timer(f"ar.yw(x, order.max = {max_order})")})
    return faster(label, seconds["icsel"], "R ar.yw", seconds["R"], 20)


def least_squares(label, x, max_order):
    from statsmodels.tsa.ar_model import ar_select_order

    ours = partial(icsel.select_ar, x, max_order=max_order, estimator="ols")
    seconds = race({"icsel": ours, "peer": partial(ar_select_order, x, max_order)})
    return faster(label, seconds["icsel"], "ar_select_order", seconds["peer"], 200)


def many(estimator, n, max_order, count=1_000):
    series, options = autoregressive(n, count), {"max_order": max_order, "estimator": estimator}
    seconds = race(
        {
            "icsel": partial(icsel.select_ar_many, series, n_threads=1, **options),
            "loop": lambda: [icsel.select_ar(x, **options) for x in series.T],
        }
    )
    label = f"{count:,} series, {estimator}"
    return faster(label, seconds["icsel"], "a loop over select_ar", seconds["loop"])
