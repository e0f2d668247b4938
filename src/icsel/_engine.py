"""Load the build of the compiled engine that suits this processor."""

import importlib
import os
from typing import TYPE_CHECKING

from icsel import _core

if TYPE_CHECKING:
    core = _core
else:
    _builds = {name: f"icsel._core_{name}" for name in _core.faster_builds()}
    _builds["baseline"] = "icsel._core"
    _wanted = os.environ.get("ICSEL_SIMD") or next(iter(_builds))
    if _wanted not in _builds:
        raise ImportError(f"ICSEL_SIMD is {_wanted!r}; this machine can run {list(_builds)}")
    core = importlib.import_module(_builds[_wanted])


def empty_factor(n_slots: int) -> _core.Factor:
    """Start a factor for unpickling: each build has its own class, and the reader's may differ."""
    return core.Factor(n_slots)
