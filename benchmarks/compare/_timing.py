"""Time calls side by side, in Python and in R."""

import contextlib
import math
import shutil
import subprocess
import tempfile
import timeit
from pathlib import Path
from types import SimpleNamespace

import numpy as np

SAMPLE = 0.002  # seconds: quick calls are looped to fill this


def race(calls, budget=1.0, rounds=100):
    """Return the best seconds for each of a dict of functions or `RSession.timer`s.

    The calls take turns, so that a busy machine slows them alike. Each leaves the race when it
    has used `budget` seconds, so a slow one runs just once.
    """
    timers = {
        name: timeit.Timer(call).timeit if callable(call) else call.timeit
        for name, call in calls.items()
    }
    best = {name: timer(1) for name, timer in timers.items()}
    spent = dict(best)
    for _ in range(rounds):
        for name, timer in timers.items():
            if spent[name] < budget:
                loops = math.ceil(SAMPLE / best[name])
                seconds = timer(loops)
                spent[name] += seconds
                best[name] = min(best[name], seconds / loops)
    return best


def r_has(*packages):
    """Tell whether R is installed, with these packages."""
    code = "".join(f"library({package});" for package in packages) + "quit()"
    return (
        shutil.which("Rscript") is not None
        and subprocess.run(["Rscript", "-e", code], capture_output=True).returncode == 0
    )


class RSession(contextlib.AbstractContextManager):
    """An R process that holds the given arrays as variables, and times code by its own clock."""

    def __init__(self, **arrays):
        self.process = subprocess.Popen(
            ["R", "--vanilla", "--no-echo"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "array")
            for name, array in arrays.items():
                path.write_bytes(np.asarray(array, dtype=float).tobytes(order="F"))
                values = f"readBin('{path.as_posix()}', 'double', {array.size})"
                self.run(f"{name} <- matrix({values}, {len(array)})[, ]")

    def __exit__(self, *exception):
        self.process.communicate()

    def run(self, code, loops=1):
        """Run the code, and return the seconds that it took."""
        print(
            f"{{ .start <- Sys.time(); for (.i in 1:{loops}) {{ {code} }};"
            "cat('\\nseconds', difftime(Sys.time(), .start, units = 'secs'), '\\n');"
            "flush(stdout()) }",
            file=self.process.stdin,
            flush=True,
        )
        for line in self.process.stdout:
            if line.startswith("seconds "):
                return float(line.split()[1])
        raise RuntimeError(f"R failed on: {code}")

    def timer(self, code):
        """Return an entry for `race`."""
        return SimpleNamespace(timeit=lambda loops: self.run(code, loops))
