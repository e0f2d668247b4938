"""Count the instructions of each hot-path operation with callgrind, free of timing noise."""

import gc
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from .hot_path import OPERATIONS


def count_instructions():
    """Return a count for each operation, from one process, since valgrind starts slowly."""
    with tempfile.TemporaryDirectory() as folder:
        callgrind = ["valgrind", "-q", "--tool=callgrind", f"--callgrind-out-file={folder}/part"]
        subprocess.run(
            [*callgrind, "--dump-before=getppid", sys.executable, "-m", __name__],
            cwd=Path(__file__).parents[1],
            # valgrind hides AVX-512 from the processor check, so the engine takes its AVX2 build.
            env=os.environ | {"ICSEL_SIMD": "", "PYTHONHASHSEED": "0", "OPENBLAS_NUM_THREADS": "1"},
            check=True,
        )
        parts = sorted(Path(folder).glob("part.*"), key=lambda path: int(path.suffix[1:]))
        totals = [int(re.search(r"^totals: (\d+)", part.read_text(), re.M)[1]) for part in parts]
    return dict(zip(OPERATIONS, totals[1::2], strict=True))


def run_between_markers():
    """Call getppid, which nothing else does, around each operation: callgrind cuts a part there."""
    gc.disable()
    for prepare in OPERATIONS.values():
        prepare()()  # the first call binds symbols and fills caches
        operation = prepare()
        os.getppid()
        operation()
        os.getppid()


if __name__ == "__main__":
    run_between_markers()
