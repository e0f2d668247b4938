"""Pictures of autoregressive orders."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from icsel._plots._axes import CHOSEN, LITERAL, axes_for

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_orders(
    ax: "Axes | None",
    ic_by_order: NDArray[np.float64],
    pacf: NDArray[np.float64],
    n: int,
    order: int,
    ic: float,
    criterion: str,
    title: str,
) -> "Axes":
    """Draw the criterion by order, over the partial autocorrelations at lags 1, 2, ..."""
    ax = axes_for(ax)
    lags = np.arange(1, len(pacf) + 1)
    behind = ax.twinx()
    band = 1.96 / np.sqrt(n)
    noise = behind.axhspan(-band, band, color="0.92", linewidth=0, label="95% band of white noise")
    stems = behind.vlines(lags, 0, pacf, color="0.55", linewidth=3 if len(lags) < 50 else 1)
    stems.set_label("partial autocorrelation")
    behind.axhline(0, color="0.55", linewidth=0.6)
    behind.set(ylabel="partial autocorrelation", ylim=(-1.05, 1.05))
    behind.grid(False)
    ax.set_zorder(behind.get_zorder() + 1)
    ax.patch.set_visible(False)
    size = 4 if len(lags) < 50 else 0
    (line,) = ax.plot(ic_by_order, marker="o", markersize=size, label="criterion")
    (chosen,) = ax.plot(order, ic, "o", color=CHOSEN, label="chosen")
    ax.legend(handles=[line, chosen, stems, noise], loc="best", fontsize="small")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.set_xlabel("order")
    ax.set_ylabel(criterion, **LITERAL)
    ax.set_title(title, **LITERAL)
    return ax


def draw_order_counts(ax: "Axes | None", orders: NDArray[Any], n_failed: int) -> "Axes":
    """Draw how many series have each order."""
    ax = axes_for(ax)
    counts = np.bincount(orders, minlength=1)
    ax.bar(np.arange(len(counts)), counts)
    ax.locator_params(integer=True, min_n_ticks=1)
    ax.set(xlabel="order", ylabel="series")
    ax.set_title(f"Orders of {len(orders):,} series" + f"; {n_failed:,} failed" * bool(n_failed))
    return ax
