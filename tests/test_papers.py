import numpy as np
import pytest
from scipy import stats

import icsel
from icsel.papers._expected import agrees, expected
from icsel.papers._experiments import SETTINGS, Measure, ar_order, recovery_and_risk


def check(measures, reps, count):
    pairs = [(measure, expected(measure)) for measure in measures if expected(measure)]
    assert len(pairs) == count
    assert [pair for pair in pairs if not agrees(*pair, reps)] == []


@pytest.mark.parametrize(
    ("setting", "n", "reps", "count"),
    [("Legendre", 100, 3000, 22), ("monomials", 100, 3000, 7), ("monomials", 1000, 1000, 8)],
)
def test_recovery_and_risk(setting, n, reps, count):
    check(recovery_and_risk(setting, n, reps, np.random.default_rng(0)), reps, count)


def test_autoregressive_order():
    check(ar_order(1000, 2000, np.random.default_rng(0)), 2000, 3)


def test_the_limit_of_the_oracle_ratio():
    rule = {"criterion": icsel.Baraud(0.5, 1), "method": "descending"}
    found = icsel.theory.simulate(*SETTINGS["Legendre"], 1000, reps=1000, rng=0, **rule)
    limit = 1 + 5 / 3 * stats.chi2.sf(1.5, 3)
    assert found.risk == pytest.approx(limit * 3 / 1000, abs=4 * found.risk_stderr)


def test_a_wrong_figure_is_caught():
    measure = Measure("recovery", "Legendre, BIC", "global", 100, 0.80, 0.004)
    assert not agrees(measure, expected(measure), 10_000)


def test_the_command(tmp_path, capsys):
    pytest.importorskip("matplotlib")
    pytest.importorskip("tqdm")
    from icsel.papers.__main__ import main

    assert main(["--out", str(tmp_path), "--reps", "300", "--largest", "100"]) == 0
    assert "45 of 45 figures" in capsys.readouterr().out
    assert len(list(tmp_path.glob("*.png"))) == 5
