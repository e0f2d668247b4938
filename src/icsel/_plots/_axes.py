"""Axes that fit their labels, however many and however long."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal, cast

from icsel._optional import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
CHOSEN = "C3"

_LONGEST = 28  # characters in a label
_POINTS = 8  # the size of labels
_PITCH = 1.4 * _POINTS / 72  # inches from one label to the next
_LARGEST = 20  # inches


def matplotlib(module: str) -> ModuleType:
    return require(f"matplotlib.{module}", extra="plot", purpose="plot()")


def axes_for(ax: "Axes | None", across: int = 0, down: int = 0) -> "Axes":
    """Return `ax`, or new axes with room for so many labels, within reason."""
    if ax is not None:
        if not isinstance(ax, matplotlib("axes").Axes):
            raise TypeError(f"ax must be one matplotlib Axes or None, not {type(ax).__name__}")
        return cast("Axes", ax)
    pyplot = matplotlib("pyplot")
    size = [
        max(usual, min(_LARGEST, 1 + count * _PITCH / 0.7))
        for usual, count in zip(pyplot.rcParams["figure.figsize"], (across, down), strict=True)
    ]
    new: Axes = pyplot.subplots(figsize=size, layout="constrained")[1]
    return new


def short(label: object) -> str:
    """Keep a label on one line, and both its ends: either may be what tells it from others."""
    text, half = _one_line(label), _LONGEST // 2
    return text if len(text) <= _LONGEST else f"{text[:half]}\u2026{text[1 - half :]}"


def short_labels(labels: Iterable[object]) -> list[str]:
    """Shorten labels. Those that would then read alike show also where they begin to differ."""
    texts = list(map(_one_line, labels))
    alike = defaultdict(list)
    for text in dict.fromkeys(texts):
        alike[short(text)].append(text)
    shown = {group[0]: label for label, group in alike.items()}
    for group in alike.values():
        if len(group) > 1:
            agree = (len(set(letters)) == 1 for letters in zip(*group, strict=False))
            start = [*agree, False].index(False) - 4  # a little before, to keep a year whole
            rests = short_labels(text[start:] for text in group)
            shown |= {t: f"{t[:6]}\u2026{rest}" for t, rest in zip(group, rests, strict=True)}
    return [shown[text] for text in texts]


def _one_line(label: object) -> str:
    text = str(label)
    return text if text.isprintable() else repr(text)


def _length(ax: "Axes", side: Literal["x", "y"]) -> float:
    box = ax.get_window_extent()
    return (box.width if side == "x" else box.height) / ax.figure.dpi


def room(ax: "Axes", side: Literal["x", "y"]) -> int:
    """Return how many labels fit along a side."""
    return max(1, int(_length(ax, side) / _PITCH))


def label_ticks(
    ax: "Axes", side: Literal["x", "y"], count: int, label: Callable[[int], object], most: int = 200
) -> None:
    """Label positions 0 to `count` - 1, or evenly spaced ones if there is no room for all."""
    inches = _length(ax, side)
    positions = range(0, count, math.ceil(count / (min(most, room(ax, side)) or 1)) or 1)
    labels = short_labels(map(label, positions))
    widest = max(map(len, labels), default=0) + 2
    upright = side == "x" and widest * len(labels) * 0.6 * _POINTS / 72 > inches
    axis = ax.xaxis if side == "x" else ax.yaxis
    axis.set_ticks(positions, labels, rotation=90 * upright, fontsize=_POINTS, **LITERAL)


def say(ax: "Axes", text: str) -> None:
    """Write in the middle of axes that have nothing to show."""
    ax.text(0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes)
