"""The measures as pictures."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from icsel import theory
from icsel._optional import require
from icsel.papers._experiments import CRITERIA, RIVALS, ROOT_N, SETTINGS, Measure
from icsel.papers._tables import TITLES

_MARKERS = "os^vD"


def new_figure(title: str, rows: int, columns: int, **sharing: Any) -> tuple[Any, Any]:
    module = require("matplotlib.figure", extra="plot", purpose="python -m icsel.papers")
    size = (max(3.6 * columns, 7), 3.1 * rows + 1.2)
    figure = module.Figure(figsize=size, layout="constrained")
    figure.suptitle(title)
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing).ravel()


def figures(measures: Sequence[Measure]) -> Iterator[tuple[str, Any]]:
    """Yield the name of each figure, and the figure."""
    for draw in (recovery, evaluations, risk, overfitting, order):
        figure = draw(measures)
        handles, labels = figure.axes[0].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
        yield draw.__name__, figure


def _curves(
    ax: Any, measures: Sequence[Measure], quantity: str, case: str, line: str = "-"
) -> None:
    """Draw a curve for each rule. Hollow markers of falling size keep equal curves visible."""
    mine = [measure for measure in measures if measure[:2] == (quantity, case)]
    for i, rule in enumerate(dict.fromkeys(measure.rule for measure in mine)):
        points = [(measure.size, measure.value) for measure in mine if measure.rule == rule]
        style = {"marker": _MARKERS[i], "markersize": 10 - 1.5 * i, "fillstyle": "none"}
        ax.plot(*zip(*points, strict=True), color=f"C{i}", linestyle=line, label=rule, **style)
    ax.set(title=case, xscale="log", xlabel="n")
    ax.grid(alpha=0.3)


def recovery(measures: Sequence[Measure]) -> Any:
    figure, axes = new_figure(TITLES["recovery"], len(SETTINGS), len(CRITERIA), sharey=True)
    cases = [f"{setting}, {name}" for setting in SETTINGS for name in CRITERIA]
    for ax, case in zip(axes, cases, strict=True):
        _curves(ax, measures, "recovery", case)
    return figure


def evaluations(measures: Sequence[Measure]) -> Any:
    figure, (ax,) = new_figure(TITLES["evaluations"], 1, 1)
    first, *rest = (measure for measure in measures if measure.quantity == "evaluations")
    _curves(ax, measures, "evaluations", first.case)
    d = np.arange(first.size, rest[-1].size + 1)
    ax.plot(d, 2.0**d, "k:", label="global without pruning: $2^d$")
    ax.set(xscale="linear", yscale="log", xlabel="functions, d", ylim=(1, 1e5))
    return figure


def risk(measures: Sequence[Measure]) -> Any:
    figure, axes = new_figure("Risk of the truncated estimator (Coq, section 4)", 2, 2, sharey=True)
    rows = [("risk", ROOT_N, "true support's"), ("nested risk", "alpha = 2", "nested oracle's")]
    panels = [(*row, setting) for row in rows for setting in SETTINGS]
    for ax, (quantity, name, unit, setting) in zip(axes, panels, strict=True):
        _curves(ax, measures, quantity, f"{setting}, {name}")
        ax.axhline(1, color="k", linestyle=":")
        ax.set(yscale="log", ylabel=f"risk / {unit}")
        ax.set_yticks([1, 2, 4, 8], ["1", "2", "4", "8"])
        ax.set_yticks([], minor=True)
    return figure


def overfitting(measures: Sequence[Measure]) -> Any:
    figure, (ax,) = new_figure(TITLES["overfitting"], 1, 1)
    _curves(ax, measures, "overfitting", "simulated", line="")
    sizes = np.geomspace(10, 1e8, 80).astype(int).tolist()
    for i, criterion in enumerate(RIVALS.values()):
        for line, exact in (("-", True), (":", False)):
            chances = [
                theory.overfit_probability(n, 2, 1, criterion=criterion, exact=exact) for n in sizes
            ]
            ax.plot(sizes, chances, line, color=f"C{i}")
    ax.set(title="marks: simulated; lines: exact; dots: chi-squared", yscale="log", ylim=(1e-3, 1))
    return figure


def order(measures: Sequence[Measure]) -> Any:
    figure, (ax,) = new_figure(TITLES["order"], 1, 1)
    _curves(ax, measures, "order", "AR(2)")
    ax.set(title="AR(2) with coefficients 0.6 and -0.3; orders 0 to 8", ylim=(0, 1.05))
    return figure
