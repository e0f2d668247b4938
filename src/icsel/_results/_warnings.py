"""Warnings about results."""

import inspect
import warnings

import numpy as np
from numpy.typing import NDArray


class CapWarning(UserWarning):
    """The cap on the size of a model, for designs with many columns, may have decided the answer.

    Examples
    --------
    >>> import icsel, warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("error", icsel.CapWarning)
    """


class TimeLimitWarning(UserWarning):
    """The global search reached `time_limit` before it had proved its answer.

    Examples
    --------
    >>> import icsel, warnings
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", icsel.TimeLimitWarning)
    """


def warn(warning: Warning) -> None:
    """Warn at the user's line, however deep in the package the call is."""
    level, frame = 1, inspect.currentframe()
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "icsel":
        level, frame = level + 1, frame.f_back
    warnings.warn(warning, stacklevel=level)


def warn_capped(records: NDArray[np.void]) -> None:
    """Warn once for all the records whose `capped` is set."""
    capped = np.flatnonzero(records["capped"])
    if len(records) == 1:
        reached = (
            f"the answer, which has {records['k'][0]} coefficients for {records['n'][0]:.0f} rows"
        )
    else:
        reached = f"{len(capped):,} of the {len(records):,} answers"
    if len(capped):
        warn(
            CapWarning(
                f"with so many columns for the rows, a cap limits the model's size, and it may "
                f"have decided {reached}; max_size= replaces the cap"
            )
        )


def warn_unproven(records: NDArray[np.void], may_lack_rows: bool = False) -> None:
    """Warn once for all the records whose `gap` is above zero, and any that may be missing."""
    gaps = records["gap"][records["gap"] > 0]
    which = "the model" if len(records) == 1 else f"{len(gaps):,} of the {len(records):,} models"
    undone = ["filled the table, which may lack rows"] if may_lack_rows else []
    if len(gaps):
        undone.append(
            f"proved {which}: the criterion may be up to {gaps.max():.4g} above its minimum"
        )
    if undone:
        warn(
            TimeLimitWarning(
                f"time_limit ran out before the global search had {', or '.join(undone)}; "
                "allow more time, or narrow the search with max_size="
            )
        )
