"""Pictures of one model."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING

from icsel._plots._axes import CHOSEN, LITERAL, axes_for, label_ticks, room, say

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_NAMED = 80  # moves


def draw_path(
    ax: "Axes | None",
    start: float,
    steps: Sequence[tuple[str, Hashable, float, float]],
    criterion: str,
    title: str,
) -> "Axes":
    """Draw the criterion at the start and after each move."""
    moves = ["start", *(f"{step[0]} {step[1]}" for step in steps)]
    values = [start, *(step[3] for step in steps)]
    ax = axes_for(ax, across=len(moves) if len(moves) <= _MOST_NAMED else _MOST_NAMED // 2)
    ax.plot(values, marker="o", markersize=4 if len(moves) < 50 else 2)
    ax.plot(len(steps), values[-1], "o", color=CHOSEN, label="chosen")
    if len(moves) <= room(ax, "x"):
        label_ticks(ax, "x", len(moves), moves.__getitem__)
    ax.set_xlabel("move")
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.set_ylabel(criterion, **LITERAL)
    ax.set_title(title, **LITERAL)
    ax.legend(loc="upper right")
    return ax


def draw_coefficients(
    ax: "Axes | None", labels: Sequence[str], ratios: Sequence[float], title: str
) -> "Axes":
    """Draw each coefficient in units of its standard error, which makes them comparable."""
    ax = axes_for(ax, down=len(labels))
    by_size = sorted(range(len(labels)), key=lambda j: -abs(ratios[j]))
    shown = sorted(by_size[: room(ax, "y")])
    if len(shown) < len(labels):
        ax.set_ylabel(f"the {len(shown)} largest of {len(labels):,}")
    if shown:
        ax.barh(range(len(shown)), [ratios[j] for j in shown], height=0.7)
        ax.axvline(0, color="0.3", linewidth=0.8)
        margin = 0.5 + max(0, 5 - len(shown)) / 2
        ax.set_ylim(len(shown) - 1 + margin, -margin)
    else:
        say(ax, "No term is selected")
    label_ticks(ax, "y", len(shown), lambda position: labels[shown[position]])
    ax.set_xlabel("coefficient / standard error")
    ax.set_title(title, **LITERAL)
    return ax
