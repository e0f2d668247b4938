"""Pictures of many models, as grids of their terms."""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from icsel._plots._axes import CHOSEN, LITERAL, axes_for, label_ticks, matplotlib, say, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ALL_TERMS_UP_TO = 40
_MOST_RULED = 60  # rows or columns with lines between them
_MOST_STRIPES = 400  # more items than this would be thinner than a pixel


def draw_rivals(
    ax: "Axes | None",
    selected: NDArray[np.bool_],
    terms: Sequence[Hashable],
    ic: NDArray[np.float64],
    index: NDArray[Any],
    index_name: str,
    criterion: str,
) -> "Axes":
    """Draw a row for each model, as leaps does: the lower its criterion, the darker."""
    shown, caption = _terms_to_show(selected)
    ax = axes_for(ax, across=len(shown) + 6, down=len(ic))
    worse = np.searchsorted(np.sort(ic), ic) / max(len(ic) - 1, 1)
    shades = selected[:, shown] * (1 - 0.7 * worse)[:, None]
    _draw_grid(ax, shades, "Greys", shades.shape)
    digits = _digits(ic)
    label_ticks(ax, "x", len(shown), lambda j: terms[shown[j]])
    label_ticks(ax, "y", len(ic), lambda i: f"{index[i]}:  {ic[i]:{digits}}")
    ax.plot(0, ic.argmin(), ">", color=CHOSEN, transform=ax.get_yaxis_transform(), clip_on=False)
    ax.set_xlabel(caption)
    ax.set_ylabel(f"{index_name}:  {criterion}", **LITERAL)
    return ax


def _digits(ic: NDArray[np.float64]) -> str:
    """Return a format that tells the best values apart, in whatever units they are."""
    values = np.unique(ic[np.isfinite(ic)])
    if len(values) < 2:
        return ".6g"
    gap, size = np.log10([np.median(np.diff(values)[:10]), np.abs(values).max()])
    if -3 < size < 9:
        return f".{int(np.clip(1 - gap, 1, 12))}f"
    return f".{int(np.clip(2 + size - gap, 1, 12))}e"


def draw_items(
    ax: "Axes | None",
    selected: NDArray[np.bool_],
    terms: Sequence[Hashable],
    ok: NDArray[np.bool_],
    index: NDArray[Any],
    index_name: str,
) -> "Axes":
    """Draw a column for each item; neighbours that must share one show how often a term is in."""
    shown, caption = _terms_to_show(selected, ok)
    count = len(ok)
    few = count <= _MOST_RULED
    ax = axes_for(ax, across=count + 10 if few else 36, down=len(shown))
    starts = np.linspace(0, count, min(count, _MOST_STRIPES), endpoint=False).astype(np.intp)
    chosen = np.add.reduceat(selected[:, shown] & ok[:, None], starts, dtype=np.int32)
    solved = np.add.reduceat(ok, starts, dtype=np.int32)
    share = chosen.T / np.where(solved, solved, np.nan)
    image = _draw_grid(ax, share, "Blues", (len(shown), count))
    if image is not None and count > _MOST_STRIPES:
        ax.figure.colorbar(image, ax=ax, label="share of the models", aspect=40)
    label_ticks(ax, "x", count, lambda i: _name(index[i]), most=count if few else 10)
    label_ticks(ax, "y", len(shown), lambda j: terms[shown[j]])
    ax.set_xlabel(short(index_name), **LITERAL)
    ax.set_ylabel(caption)
    title = "Selected terms"
    if failed := count - np.count_nonzero(ok):
        title += f"; {failed:,} failed" + ("" if solved.all() else ", in red")
    ax.set_title(title)
    return ax


def _name(label: object) -> str:
    if isinstance(label, tuple):
        return ", ".join(map(_name, label))
    if isinstance(label, np.datetime64):
        return str(np.datetime_as_string(label, "auto"))
    return str(label).removesuffix(" 00:00:00")


def _terms_to_show(
    selected: NDArray[np.bool_], ok: NDArray[np.bool_] | None = None
) -> tuple[NDArray[np.intp], str]:
    n_terms = selected.shape[1]
    shown = np.flatnonzero(selected.any(axis=0, where=True if ok is None else ok[:, None]))
    if n_terms <= _ALL_TERMS_UP_TO or len(shown) == n_terms:
        return np.arange(n_terms), ""
    return shown, f"the {len(shown):,} of {n_terms:,} terms that are in any model"


def _draw_grid(ax: "Axes", shades: NDArray[Any], colours: str, shape: tuple[int, ...]) -> Any:
    """Draw shades from 0 to 1 over `shape` cells, centred on whole numbers. NaN is a failure."""
    height, width = (max(size, 1) - 0.5 for size in shape)
    ax.set(xlim=(-0.5, width), ylim=(height, -0.5))
    ax.grid(False)
    if not shades.size:
        say(ax, "No term is selected")
        return None
    palette = matplotlib("pyplot").get_cmap(colours).with_extremes(bad=CHOSEN)
    extent = (-0.5, width, height, -0.5)
    image = ax.imshow(
        shades, palette, vmin=0, vmax=1, extent=extent, aspect="auto", interpolation="nearest"
    )
    if shape[0] <= _MOST_RULED:
        ax.hlines(np.arange(0.5, height), -0.5, width, color="0.8", linewidth=0.5)
    if shape[1] <= _MOST_RULED:
        ax.vlines(np.arange(0.5, width), -0.5, height, color="0.8", linewidth=0.5)
    return image
