"""Memory beyond the input, a second thread, and the time to import."""

import multiprocessing
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

import icsel

from ..problems import STEPPING
from ._report import faster, under
from ._timing import race

IMPORT = "import scipy.linalg, timeit; print(timeit.timeit('import icsel', number=1))"


def run():
    X, y = STEPPING["tall"].data()
    yield under("tall, memory beyond the input", extra_megabytes(X, y), 32, "MB")

    seconds = race({count: partial(icsel.select, X, y, n_threads=count) for count in [1, 2]})
    yield faster("tall, two threads", seconds[2], "one thread", seconds[1], 1.6)

    best = min(float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(7))
    yield under("import, beyond scipy.linalg", best * 1e3, 50, "ms")


def extra_megabytes(X, y):
    # A peak cannot be reset, and survives a spawn. The fork server's children start with a low one.
    context = multiprocessing.get_context("forkserver")
    with tempfile.TemporaryDirectory() as folder, context.Pool(1) as pool:
        paths = Path(folder, "X.npy"), Path(folder, "y.npy")
        np.save(paths[0], X)
        np.save(paths[1], y)
        return pool.apply(growth_of_peak, paths)


def growth_of_peak(*paths):
    from resource import RUSAGE_SELF, getrusage

    X, y = map(np.load, paths)
    before = getrusage(RUSAGE_SELF).ru_maxrss
    icsel.select(X, y)
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return (getrusage(RUSAGE_SELF).ru_maxrss - before) * bytes_per_unit / 1e6
