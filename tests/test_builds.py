import os
import pickle
import subprocess
import sys

import numpy as np

import icsel


def test_statistics_unpickle_under_another_build():
    X = np.random.default_rng(0).standard_normal((50, 3))
    stats = icsel.SufficientStats().add(X, 5 * X[:, 1] + np.arange(50) % 2)
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).select().selected)"
    output = subprocess.check_output(
        [sys.executable, "-c", code],
        input=pickle.dumps(stats),
        env=os.environ | {"ICSEL_SIMD": "baseline"},
    )
    assert output.decode().strip() == str(stats.select().selected)
